// ufl_qa.itemsets.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pg/catalog/model_cache.h"

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/catalog/access.h"

namespace ufl::pg {
namespace {

// May longjmp.
const char* Literal(const ColumnType& type, std::string_view bytes) {
  Oid output = InvalidOid;
  bool varies = false;
  getTypeOutputInfo(type.type, &output, &varies);
  const RestoredValue value(type, bytes);
  if (type.type == BOOLOID) return DatumGetBool(value.datum()) ? "true" : "false";
  const char* text = OidOutputFunctionCall(output, value.datum());
  const bool is_integer = type.type == INT2OID || type.type == INT4OID || type.type == INT8OID;
  return is_integer ? text : quote_literal_cstr(text);
}

// The item as a clause; nothing if its column has gone or changed.
std::optional<std::string> ClauseOf(estimate::Item item, Oid table, const LearnedTable& learned) {
  const estimate::Model& model = learned.model();
  const estimate::ArrayItems* array = nullptr;
  for (const estimate::ArrayItems& each : model.arrays()) {
    if (each.first_item <= item.column) array = &each;
  }
  const ColumnType& type = learned.columns()[array != nullptr ? array->column : item.column];
  if (type.number == InvalidAttrNumber) return std::nullopt;
  const std::string name =
      Call([&] { return quote_identifier(get_attname(table, type.number, false)); });
  if (array != nullptr) {
    const uint32_t cell = item.column - array->first_item;
    if (cell == 0) return "num_nulls(VARIADIC " + name + ") > 0";
    const ColumnType element = type.Elements();
    return Call([&] { return Literal(element, array->elements.LargestValue(cell)); }) +
           (" = ANY (" + name + ")");
  }
  if (item.cell == 0) return name + " IS NULL";
  if (!type.ordered) return name + " IS NOT NULL";
  return name + " = " +
         Call([&] { return Literal(type, model.columns()[item.column].LargestValue(item.cell)); });
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_itemsets) {
  const Oid id = DatumGetObjectId(Arguments(fcinfo).Get("relation"));
  ResultRows result(fcinfo);
  LockToReadAll(id);
  const std::shared_ptr<const LearnedTable> learned = FindLearnedTable(id);
  if (!learned) {
    throw Error(ErrorKind::kNoData,
                Quoted(Call([&] { return get_rel_name(id); })) + " has no model", "",
                "Name a table or a partition that ufl_qa.learn has learned.");
  }
  std::map<estimate::Item, std::optional<std::string>> clauses;
  learned->model().itemsets().ForEach([&](std::span<const estimate::Item> items, double share) {
    const ScratchContext scratch;
    std::vector<estimate::Item> sorted(items.begin(), items.end());
    std::ranges::sort(sorted);
    std::vector<std::string> texts;
    for (const estimate::Item item : sorted) {
      if (!clauses.contains(item)) clauses[item] = ClauseOf(item, id, *learned);
      if (!clauses[item]) return;
      texts.push_back(*clauses[item]);
    }
    result.Add({Cell::Of(TextArrayDatum(texts)),
                int64_t{std::llround(share * learned->model().table_rows())}});
  });
  return 0;
}

}  // namespace ufl::pg
