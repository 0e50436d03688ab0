#pragma once

// A model, decoded once and bound to the columns of the rows that it scores. This throws, and never
// longjmps.

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/regress/predict/predictor.h"
#include "core/regress/refusals.h"
#include "pg/query/scan/numbers.h"
#include "pg/sql/predict/json_row.h"
#include "pg/sql/predict/level_matcher.h"

namespace ufl::pg {

// The columns of a row.
struct RowShape {
  Oid row_type = RECORDOID;
  std::vector<std::string> names;
  std::vector<Oid> types;
  // For an anonymous record or JSON, in turn: a column's name, and a relation whose column it is.
  std::vector<std::string> origins;
};

// The position among `names` of each column that a model needs. One that is missing, or that stands
// twice, is an error.
[[nodiscard]] std::vector<size_t> MatchColumns(const Model& model, std::span<const size_t> needed,
                                               std::span<const std::string> names);
[[nodiscard]] size_t MatchColumn(const Model& model, const std::string& name,
                                 std::span<const std::string> names);

// Raises an error unless values of this base type can stand for those of a model's numeric column.
void CheckNumberType(const Column& column, Oid type);

// Turns values of one type into inputs for one of a model's columns.
class InputDecoder {
 public:
  InputDecoder(const Column& column, Oid type);

  // False for NaN and for an unseen level.
  [[nodiscard]] bool Decode(Datum value, Input& input) {
    if (type_ == FLOAT8OID && !levels_) {
      input.number = {DatumGetFloat8(value)};
    } else if (type_ == INT4OID && !levels_) {
      input.number = {static_cast<double>(DatumGetInt32(value))};
    } else if (!DecodeOther(value, input)) {
      return false;
    }
    if (std::isinf(input.number.hi)) throw InfiniteValue(column_.name);
    return !std::isnan(input.number.hi);
  }

 private:
  [[nodiscard]] bool DecodeOther(Datum value, Input& input);

  const Column& column_;
  Oid type_;
  std::unique_ptr<LevelMatcher> levels_;
  std::unique_ptr<NumberDecoder> numbers_;
};

class Scorer {
 public:
  explicit Scorer(Model fitted);

  // `identity` differs between shapes, and is not 0.
  void Bind(const RowShape& shape, uint64_t identity);
  [[nodiscard]] bool IsBoundTo(uint64_t identity) const { return identity_ == identity; }

  // These fill `inputs`, and return false if a value is missing or a level is unseen.
  [[nodiscard]] bool ReadRow(const NullableDatum* row);
  // `made_from` has the type and the origins of the row behind the JSON, if those are known.
  [[nodiscard]] bool ReadJson(std::span<const JsonMember> members, const RowShape& made_from);

  const Model model;
  const Predictor predictor;
  std::vector<Input> inputs;
  // The last interval's level, and sigma times its quantile, which is slow to find.
  double last_level = 0;
  double last_reach = 0;

 private:
  struct Binding {
    size_t position;  // In the row.
    size_t column;    // In the model.
    InputDecoder decoder;
  };

  uint64_t identity_ = 0;
  std::vector<Binding> bindings_;
  std::vector<Binding> json_bindings_;
  std::vector<std::string> json_keys_;  // Of the last object.
};

}  // namespace ufl::pg
