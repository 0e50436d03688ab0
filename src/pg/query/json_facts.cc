#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "pg/query/json_facts.h"

#include "pg/backend/boundary.h"

extern "C" {
#include <access/detoast.h>
#include <utils/jsonb.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostFacts = 4096;
// So many documents of so many bytes are read, and fewer of larger ones.
constexpr double kDocuments = 65'536;
constexpr double kDocumentBytes = 256;

// May longjmp.
std::string_view TextOfScalar(const JsonbValue& value) {
  switch (value.type) {
    case jbvString:
      return {value.val.string.val, static_cast<size_t>(value.val.string.len)};
    case jbvNumeric:
      return DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value.val.numeric)));
    case jbvBool:
      return value.val.boolean ? "true" : "false";
    default:
      return "null";
  }
}

}  // namespace

uint32_t JsonPath::Hash(char kind, std::string_view text) const {
  return XXH3_64bits_withSeed(text.data(), text.size(),
                              uint64_t{hash_} << 8 | static_cast<uint8_t>(kind));
}

std::vector<estimate::Fact> FactsOf(Datum document, JsonPath root, WhichFacts which) {
  std::vector<estimate::Fact> facts;
  std::vector<JsonPath> containers;
  // It holds nothing with a destructor itself, and Call passes on what the vectors throw.
  Call([&] {
    JsonbIterator* iterator = JsonbIteratorInit(&DatumGetJsonbP(document)->root);
    JsonbValue value{};
    JsonPath here = root;
    for (JsonbIteratorToken token{};
         facts.size() < kMostFacts &&
         (token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE;) {
      if (token == WJB_KEY) {
        here = containers.back().Under(TextOfScalar(value));
        if (which == WhichFacts::kAll) facts.push_back(containers.back().Has(TextOfScalar(value)));
      } else if (token == WJB_BEGIN_OBJECT || token == WJB_BEGIN_ARRAY) {
        containers.push_back(here);
        if (token == WJB_BEGIN_ARRAY && !value.val.array.rawScalar) here = here.Elements();
      } else if (token == WJB_END_OBJECT || token == WJB_END_ARRAY) {
        here = containers.back();
        containers.pop_back();
      } else {
        facts.push_back(here.Is(TextOfScalar(value)));
      }
    }
  });
  return facts;
}

void CountFacts(AttrNumber column, Datum document, uint32_t specimen, uint32_t rows,
                estimate::FactCounter& counter) {
  const auto bytes = static_cast<double>(toast_raw_datum_size(document));
  const double read =
      std::min<double>(rows, std::ceil(kDocuments * std::min(kDocumentBytes / bytes, 1.0)));
  if (specimen >= read) return;
  const JsonPath root = JsonPath::OfColumn(column);
  counter.Add(specimen, 1 / read, root.Exists());
  for (const estimate::Fact fact : FactsOf(document, root, WhichFacts::kAll)) {
    counter.Add(specimen, 1 / read, fact);
  }
}

}  // namespace ufl::pg
