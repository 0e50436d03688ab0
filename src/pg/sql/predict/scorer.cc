#include "pg/sql/predict/scorer.h"

#include <algorithm>

#include "core/regress/names.h"
#include "pg/backend/values.h"
#include "pg/query/lineage.h"
#include "pg/query/scan/levels.h"
#include "pg/query/units.h"

namespace ufl::pg {
namespace {

std::string TypeName(Oid type) {
  return Call([&] { return format_type_be(type); });
}

[[noreturn]] void RefuseType(const Column& column, const std::string& given) {
  const std::string fitted = column.IsCategorical() ? "levels of type " + column.type
                             : column.unit == Unit::kNumber
                                 ? "numbers"
                                 : "type " + TypeName(TypeOf(column.unit));
  throw Error(ErrorKind::kWrongType, "column " + Quoted(column.name) + " cannot be " + given,
              "The model was fitted to " + fitted + ".", "Cast it.");
}

// Levels are matched as text, and a string is read as the column's type reads it.
Oid JsonTypeFor(const Column& column) {
  if (column.IsCategorical()) return TEXTOID;
  return column.unit == Unit::kBoolean ? NUMERICOID : TypeOf(column.unit);
}

Datum FromJson(const Column& column, const JsonbValue& value) {
  const Oid type = JsonTypeFor(column);
  if (value.type == jbvString) {
    const std::string_view text(value.val.string.val, value.val.string.len);
    return type == TEXTOID ? TextDatum(text) : LevelValue(type, std::string(text));
  }
  if (value.type == jbvBool && type == TEXTOID)
    return TextDatum(value.val.boolean ? "true" : "false");
  if (value.type == jbvBool && type == NUMERICOID)
    return Call([&] { return NumericGetDatum(int64_to_numeric(value.val.boolean ? 1 : 0)); });
  if (value.type != jbvNumeric)
    RefuseType(column, value.type == jbvBool ? "a JSON boolean" : "a JSON array or object");
  const Datum number = NumericGetDatum(value.val.numeric);
  if (type == NUMERICOID) return number;
  if (type == MONEYOID) return Call([&] { return DirectFunctionCall1(numeric_cash, number); });
  if (type != TEXTOID) RefuseType(column, "a JSON number");
  return TextDatum(LevelTextOf(NUMERICOID, number));
}

void CheckOrigin(const Column& column, const RowShape& shape, const std::string& name) {
  if (column.unlike.empty()) return;
  const Oid relation = Call([&] { return get_typ_typrelid(shape.row_type); });
  if (OidIsValid(relation)) CheckLineage(column, TraceColumn(relation, name));
  for (size_t i = 0; i + 1 < shape.origins.size(); i += 2) {
    if (shape.origins[i] == name) CheckLineage(column, {&shape.origins[i + 1], 1});
  }
}

}  // namespace

size_t MatchColumn(const Model& model, const std::string& name,
                   std::span<const std::string> names) {
  std::vector<size_t> found = ColumnsNamed(names, name);
  // "x" does not stand in for "X" where the model has both.
  std::erase_if(found, [&](size_t at) {
    return names[at] != name && (names[at] == model.label.name ||
                                 std::ranges::count(model.columns, names[at], &Column::name) > 0);
  });
  if (found.empty()) {
    throw Error(
        ErrorKind::kUndefinedColumn,
        "the model needs column " + Quoted(name) + ", which is missing",
        names.empty() ? "There are no columns." : "The columns are " + ListOfNames(names) + ".");
  }
  if (found.size() > 1) {
    throw Error(ErrorKind::kAmbiguousColumn, "more than one column is named " + Quoted(name), "",
                "Select only the one that the model needs.");
  }
  return found[0];
}

std::vector<size_t> MatchColumns(const Model& model, std::span<const size_t> needed,
                                 std::span<const std::string> names) {
  std::vector<size_t> positions;
  for (const size_t c : needed)
    positions.push_back(MatchColumn(model, model.columns[c].name, names));
  return positions;
}

void CheckNumberType(const Column& column, Oid type) {
  if (!NumberKindOf(type) || !AreAlike(column.unit, UnitOf(type)))
    RefuseType(column, "of type " + TypeName(type));
}

InputDecoder::InputDecoder(const Column& column, Oid type)
    : column_(column), type_(Call([&] { return getBaseType(type); })) {
  if (column.IsCategorical()) {
    levels_ = std::make_unique<LevelMatcher>(column, type_);
  } else {
    CheckNumberType(column, type_);
    numbers_ = std::make_unique<NumberDecoder>(type_);
  }
}

bool InputDecoder::DecodeOther(Datum value, Input& input) {
  if (levels_) {
    const std::optional<size_t> level = levels_->Find(value);
    input.level = level.value_or(0);
    return level.has_value();
  }
  input.number = numbers_->DecodeOne(value);
  return true;
}

Scorer::Scorer(Model fitted)
    : model(std::move(fitted)), predictor(model), inputs(model.columns.size()) {}

void Scorer::Bind(const RowShape& shape, uint64_t identity) {
  identity_ = 0;
  bindings_.clear();
  const std::vector<size_t> positions = MatchColumns(model, predictor.columns(), shape.names);
  for (const size_t c : predictor.columns()) {
    const Column& column = model.columns[c];
    const size_t position = positions[bindings_.size()];
    CheckOrigin(column, shape, shape.names[position]);
    bindings_.push_back({position, c, InputDecoder(column, shape.types[position])});
  }
  identity_ = identity;
}

bool Scorer::ReadRow(const NullableDatum* row) {
  for (Binding& binding : bindings_) {
    const NullableDatum& cell = row[binding.position];
    if (cell.isnull || !binding.decoder.Decode(cell.value, inputs[binding.column])) return false;
  }
  return true;
}

bool Scorer::ReadJson(std::span<const JsonMember> members, const RowShape& made_from) {
  const std::vector<size_t>& needed = predictor.columns();
  while (json_bindings_.size() < needed.size()) {
    const size_t c = needed[json_bindings_.size()];
    json_bindings_.push_back({0, c, InputDecoder(model.columns[c], JsonTypeFor(model.columns[c]))});
  }
  if (json_keys_.empty() || !std::ranges::equal(members, json_keys_, {}, &JsonMember::key)) {
    std::vector<std::string> keys(members.size());
    std::ranges::transform(members, keys.begin(), &JsonMember::key);
    const std::vector<size_t> positions = MatchColumns(model, needed, keys);
    for (size_t i = 0; i < needed.size(); ++i) {
      CheckOrigin(model.columns[needed[i]], made_from, keys[positions[i]]);
      json_bindings_[i].position = positions[i];
    }
    json_keys_ = std::move(keys);
  }
  return std::ranges::all_of(json_bindings_, [&](Binding& binding) {
    const JsonbValue& value = members[binding.position].value;
    return value.type != jbvNull &&
           binding.decoder.Decode(FromJson(model.columns[binding.column], value),
                                  inputs[binding.column]);
  });
}

}  // namespace ufl::pg
