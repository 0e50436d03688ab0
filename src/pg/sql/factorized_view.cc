// factorized_view. It shows only the source's output columns: a view may join by a key that the
// caller has no right to see.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/join/view_browser.h"
#include "pg/backend/lists.h"
#include "pg/backend/progress.h"
#include "pg/backend/settings.h"
#include "pg/query/factorized_source.h"
#include "pg/sql/regression_values.h"

extern "C" {
#include <utils/array.h>
#include <utils/json.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

using Path = std::vector<Datum>;
using Kind = ViewPiece::Kind;

Path ReadPath(Datum array) {
  Datum* steps = nullptr;
  int count = 0;
  Call([&] {
    deconstruct_array(DatumGetArrayTypeP(array), INT4OID, sizeof(int32), true, TYPALIGN_INT, &steps,
                      nullptr, &count);
  });
  return {steps, steps + count};
}

// A number is read to be summed, and as a level too unless a float8 shows it as the user knows it.
struct Reading {
  explicit Reading(std::span<const SourceColumn> columns) {
    for (size_t c = 0; c < columns.size(); ++c) {
      const Oid type = Call([&] { return getBaseType(columns[c].type); });
      const bool is_plain = type == INT2OID || type == INT4OID || type == FLOAT8OID;
      const bool as_level = !is_plain && Call([&] {
        return OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc);
      });
      if (NumberKindOf(type)) Want(c, columns[c].name, ValueUse::kNumber, !as_level);
      if (as_level) Want(c, columns[c].name, ValueUse::kGroup, true);
      categorical.resize(names.size(), IsCategoricalByDefault(type));
    }
  }

  void Want(size_t column, const std::string& name, ValueUse use, bool is_shown) {
    request.outputs.push_back(column);
    names.push_back(name);
    uses.push_back(use);
    shown.push_back(is_shown);
  }

  SplitRequest request;
  std::vector<std::string> names;  // By wanted output, as the rest.
  std::vector<ValueUse> uses;
  std::vector<bool> shown;
  std::vector<bool> categorical;
};

// The children to list.
struct Page {
  explicit Page(const Arguments& arguments) : skip(DatumGetInt32(arguments.Get("skip"))) {
    if (const auto given = arguments.Find("take")) take = DatumGetInt32(*given);
    if (skip < 0 || take < 0)
      throw Error(ErrorKind::kInvalidParameter, "skip and take must not be negative");
  }

  [[nodiscard]] bool Holds(int number) const { return number > skip && number - skip <= take; }

  int skip;
  int take = INT32_MAX;
};

// A padded row's key matches nothing, so it differs among the rows of one product.
std::vector<std::vector<size_t>> KeyColumns(const FactorizedSource& source) {
  std::vector<std::vector<size_t>> columns(source.tree().size());
  for (const JoinNode& child : std::span(source.tree()).subspan(1)) {
    const size_t parent = source.tree()[child.parent].input;
    const InputQuery& input = *source.split().inputs[parent];
    for (int v = 0; child.kind == JoinKind::kInner && v < list_length(input.values); ++v) {
      const auto is_value = [&](size_t key) {
        return Call([&] { return equal(Nth<Node>(input.keys, key), list_nth(input.values, v)); });
      };
      if (std::ranges::any_of(child.parent_key, is_value)) columns[parent].push_back(v);
    }
  }
  return columns;
}

std::string NumberText(double number) {
  return Call(
      [&] { return DatumGetCString(DirectFunctionCall1(float8out, Float8GetDatum(number))); });
}

class Lister {
 public:
  Lister(const FactorizedSource& source, const Reading& reading)
      : source_(source),
        reading_(reading),
        view_(source.tree(), source.sources()),
        browser_(view_, KeyColumns(source)),
        outputs_(source.tree().size()) {
    for (size_t output = 0; output < reading.names.size(); ++output)
      outputs_[source.split().places[output].input].push_back(output);
  }

  void List(Path path, Page page, ResultRows& rows) const {
    ViewPiece piece = browser_.Root();
    for (const Datum step : path) piece = Child(piece, DatumGetInt32(step));
    Add(path, piece, Cell::Of(TextArrayDatum(TermsOf(piece))), rows);
    path.push_back(0);
    ForEachShown(piece, [&](int number, const ViewPiece& child) {
      path.back() = Int32GetDatum(number);
      if (page.Holds(number)) Add(path, child, Cell(), rows);
    });
  }

 private:
  [[nodiscard]] size_t OutputOf(size_t node, size_t column) const {
    return outputs_[view_.tree()[node].input][column];
  }

  // Returns their count.
  int ForEachShown(const ViewPiece& piece, FunctionRef<void(int, const ViewPiece&)> visit) const {
    int number = 0;
    browser_.ForEachChild(piece, [&](const ViewPiece& child) {
      if (child.kind != Kind::kValue || reading_.shown[OutputOf(child.node, child.column)])
        visit(++number, child);
    });
    return number;
  }

  [[nodiscard]] ViewPiece Child(const ViewPiece& piece, int step) const {
    std::optional<ViewPiece> found;
    const int count = ForEachShown(piece, [&](int number, const ViewPiece& child) {
      if (number == step) found = child;
    });
    if (found) return *found;
    throw Error(ErrorKind::kInvalidParameter,
                "path leads to child " + std::to_string(step) + " of " + std::to_string(count), "",
                "Take a path from the column place.");
  }

  [[nodiscard]] std::optional<std::string> TextOf(const ViewPiece& piece) const {
    const StoredColumn& column = view_.RowsOf(piece.node).values[piece.column];
    const uint32_t row = browser_.RowOf(piece);
    if (column.codes.empty() ? std::isnan(column.high[row]) : column.codes[row] == 0) return {};
    if (column.codes.empty()) return NumberText(column.high[row]);
    return source_.LevelText({view_.tree()[piece.node].input, piece.column}, column.codes[row]);
  }

  // A product is known by the values among its factors.
  [[nodiscard]] std::optional<std::string> ValueOf(const ViewPiece& piece) const {
    if (piece.kind == Kind::kValue) return TextOf(piece);
    if (piece.kind != Kind::kBranch && piece.kind != Kind::kRow) return {};
    std::optional<std::string> values;
    ForEachShown(piece, [&](int /*number*/, const ViewPiece& child) {
      if (child.kind != Kind::kValue) return;
      values = (values ? *values + ", " : "") + reading_.names[OutputOf(child.node, child.column)] +
               "=" + TextOf(child).value_or("NULL");
    });
    return values;
  }

  // A value that is shown as a level has its number in the column before it.
  [[nodiscard]] ViewPiece AsNumber(ViewPiece piece) const {
    if (piece.kind == Kind::kValue && piece.column > 0 &&
        !reading_.shown[OutputOf(piece.node, piece.column - 1)]) {
      --piece.column;
    }
    return piece;
  }

  // Named as in a matrix. A column with more levels than a matrix may have gives none.
  [[nodiscard]] std::vector<std::string> TermsOf(const ViewPiece& piece) const {
    const auto most = static_cast<size_t>(settings.max_terms);
    std::vector<std::vector<uint32_t>> codes(reading_.names.size());
    std::vector<std::vector<bool>> met(codes.size());
    const auto add = [&](size_t output, uint32_t code) {
      if (code >= met[output].size()) met[output].resize(code + 1);
      if (!met[output][code]) codes[output].push_back(code);
      met[output][code] = true;
    };
    browser_.ForEachValue(AsNumber(piece), [&](const ViewPiece& run) {
      const size_t output = OutputOf(run.node, run.column);
      if (reading_.uses[output] == ValueUse::kNumber) add(output, 0);
      if (!reading_.categorical[output] || codes[output].size() > most) return;
      const StoredColumn& column = view_.RowsOf(run.node).values[run.column];
      for (const uint32_t row : browser_.RowsOf(run)) {
        if (column.codes[row] != 0) add(output, column.codes[row]);
      }
    });
    std::vector<std::string> terms;
    for (size_t output = 0; output < codes.size(); ++output) {
      if (codes[output].size() > most) continue;
      std::ranges::sort(codes[output]);
      const std::string& name = reading_.names[output];
      for (const uint32_t code : codes[output]) {
        terms.push_back(code == 0
                            ? name
                            : name + "=" + source_.LevelText(source_.split().places[output], code));
      }
    }
    return terms;
  }

  [[nodiscard]] Datum SumsOf(const PieceTotals& totals) const {
    StringInfo json = Call([] { return makeStringInfo(); });
    for (const PieceTotals::Sum& sum : totals.sums) {
      const auto value = static_cast<double>(sum.value);
      const std::string text = NumberText(value);
      Call([&] {
        if (json->len > 0) appendStringInfoChar(json, ',');
        escape_json(json, reading_.names[OutputOf(sum.node, sum.column)].c_str());
        appendStringInfo(json, std::isfinite(value) ? ":%s" : ":\"%s\"", text.c_str());
      });
    }
    return Call([&] {
      return DirectFunctionCall1(jsonb_in, CStringGetDatum(psprintf("{%s}", json->data)));
    });
  }

  void Add(Path& path, const ViewPiece& piece, Cell terms, ResultRows& rows) const {
    constexpr std::array kKinds = {"union", "product", "union", "product", "value"};
    const ScratchContext scratch;
    const Datum place = Call([&] {
      return PointerGetDatum(construct_array(path.data(), static_cast<int>(path.size()), INT4OID,
                                             sizeof(int32), true, TYPALIGN_INT));
    });
    const PieceTotals totals = browser_.Totals(AsNumber(piece));
    const int children = ForEachShown(piece, [](int /*number*/, const ViewPiece& /*child*/) {});
    rows.Add({Cell::Of(place), std::string(kKinds.at(static_cast<size_t>(piece.kind))),
              piece.kind == Kind::kValue ? reading_.names[OutputOf(piece.node, piece.column)]
                                         : view_.tree()[piece.node].name,
              ValueOf(piece), totals.rows, Cell::Of(SumsOf(totals)), browser_.References(piece),
              children, terms});
  }

  const FactorizedSource& source_;
  const Reading& reading_;
  FactorizedView view_;
  ViewBrowser browser_;
  std::vector<std::vector<size_t>> outputs_;  // By input and position.
};

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_factorized_view) {
  const Arguments arguments(fcinfo);
  const Path path = ReadPath(arguments.Get("path"));
  const Page page(arguments);
  ResultRows rows(fcinfo);
  const ScratchContext scratch;
  const Statement statement = ParseStatement(arguments.Text("source"));
  const Reading reading(ColumnsOf(statement.query));
  const Progress progress;
  ReadOnly([&] {
    // The result is written outside the attempts: its file must outlive their subtransaction.
    std::optional<FactorizedSource> source;
    std::optional<Lister> lister;
    WithLeastCaution(statement.query, reading.request, [&](const Split& split) {
      lister.emplace(source.emplace(statement, split, reading.uses), reading);
      source->Close();
    });
    if (lister) lister->List(path, page, rows);
  });
  return 0;
}

}  // namespace ufl::pg
