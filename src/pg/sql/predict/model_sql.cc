// model_sql: a model as an expression that needs no extension.

#include <array>
#include <charconv>
#include <cmath>

#include "core/regress/predict/predictor.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

// The shortest text that reads back as the same double.
std::string Number(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string Float8(double value) { return Number(value) + "::float8"; }

class ExpressionWriter {
 public:
  explicit ExpressionWriter(const Model& model)
      : model_(model),
        predictor_(model),
        row_(model.columns.size()),
        constant_{predictor_.base()} {}

  std::string Write() {
    if (!model_.IsFitted()) return "NULL::float8";
    std::string terms;
    for (const Effect& effect : predictor_.effects()) {
      terms += "\n  + " + Slope(effect, 0);
      if (!effect.numbers.empty()) terms += " * " + Value(effect);
    }
    return "NULLIF(" + Float8(constant_.hi) + terms + ", 'NaN')";
  }

 private:
  [[nodiscard]] std::string Name(size_t column) const {
    return Call([&] { return quote_identifier(model_.columns[column].name.c_str()); });
  }

  // As a fit reads it.
  [[nodiscard]] std::string AsNumber(size_t column) const {
    switch (model_.columns[column].unit) {
      case Unit::kNumber:
        return Name(column);
      case Unit::kBoolean:
        return Name(column) + "::int";
      case Unit::kMoney:
        return Name(column) + "::numeric";
      case Unit::kDate:
        return "(" + Name(column) + " - DATE '1970-01-01')";
      default:
        return "extract(epoch FROM " + Name(column) + ")";
    }
  }

  // Picks by the levels of the effect's categorical columns from this one on. A level without a
  // branch gives NULL.
  std::string Slope(const Effect& effect, size_t category) {
    if (category == effect.categories.size()) {
      const int32_t slope = effect.SlopeAt(row_);
      if (slope == Effect::kUnseen) return "";
      return Float8(slope >= 0 ? predictor_.slopes()[slope] : 0);
    }
    const size_t column = effect.categories[category].column;
    const std::vector<std::string>& levels = model_.columns[column].levels;
    std::string branches;
    for (size_t& level = row_[column].level = 0; level < levels.size(); ++level) {
      const std::string slope = Slope(effect, category + 1);
      if (slope.empty()) continue;
      branches.append(" WHEN ")
          .append(Call([&] { return quote_literal_cstr(levels[level].c_str()); }))
          .append(" THEN " + slope);
    }
    return branches.empty() ? "" : "CASE " + Name(column) + branches + " END";
  }

  // A term's mean goes into the constant, unless it is so large that digits would cancel.
  std::string Value(const Effect& effect) {
    constexpr double kLargestShare = 1e5;
    const double spread =
        std::sqrt((model_.explained_squares + model_.residual_squares) / model_.total_weight);
    const DoubleDouble slope{effect.categories.empty() ? predictor_.slopes()[effect.slopes[0]] : 0};
    const bool centred = std::abs(slope.hi * effect.centre.hi) > kLargestShare * spread;
    std::string value;
    for (const size_t column : effect.numbers) {
      // A bigint or a numeric may hold more digits than a double.
      const bool exact = centred && effect.numbers.size() == 1 &&
                         model_.columns[column].kind <= ColumnKind::kDecimal;
      value += (value.empty() ? "" : " * ") + AsNumber(column) + (exact ? "::numeric" : "::float8");
    }
    if (!centred) {
      constant_ -= slope * effect.centre;
      return value;
    }
    // Printed in full, so that it is the same number as a numeric and as a double.
    const std::string centre = Call([&] { return psprintf("%.31g", effect.centre.hi); });
    constant_ -= slope * DoubleDouble{effect.centre.lo};
    return "(" + value + " - (" + centre + "))::float8";
  }

  const Model& model_;
  const Predictor predictor_;
  std::vector<Input> row_;
  DoubleDouble constant_;
};

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_model_sql) {
  return TextDatum(ExpressionWriter(FromDatum<Model>(PG_GETARG_DATUM(0))).Write());
}

}  // namespace ufl::pg
