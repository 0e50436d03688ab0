#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/regress/model.h"

namespace ufl {

// A row's value in one of a model's columns.
struct Input {
  DoubleDouble number;
  size_t level = 0;
};

// A feature as a model uses it: which coefficient a row's levels pick, and what that multiplies.
struct Effect {
  static constexpr int32_t kNothing = -1;  // A reference level, or a term without an estimate.
  static constexpr int32_t kUnseen = -2;   // A pair of levels that never occurred together.

  // A position among the model's slopes, or one of the above.
  [[nodiscard]] int32_t SlopeAt(std::span<const Input> row) const {
    size_t cell = 0;
    for (const auto& [column, stride] : categories) cell += row[column].level * stride;
    return slopes[cell];
  }

  // The value of that slope's term, less the centre.
  [[nodiscard]] DoubleDouble ValueAt(std::span<const Input> row) const {
    if (numbers.empty()) return {1};
    const DoubleDouble first = row[numbers[0]].number;
    return (numbers.size() == 1 ? first : first * row[numbers[1]].number) - centre;
  }

  struct Category {
    size_t column;
    size_t stride;
  };

  Feature columns;
  std::vector<size_t> numbers;
  std::vector<Category> categories;
  Vector<int32_t> slopes;  // By levels.
  // Without levels, the term's mean: taking it off first keeps the digits beside a huge offset.
  DoubleDouble centre;
};

// A model, laid out for applying it to rows. Its slopes are the coefficients that have an estimate,
// less the intercept. A row has an Input for each of the model's columns.
class Predictor {
 public:
  explicit Predictor(const Model& model);

  // Those that a row must have. A penalty or a search may have made others needless.
  [[nodiscard]] const std::vector<size_t>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Effect>& effects() const { return effects_; }
  [[nodiscard]] const std::vector<double>& slopes() const { return slopes_; }
  // The prediction before any effect.
  [[nodiscard]] double base() const { return base_; }

  // NaN for an unseen pair of levels, or from a model without estimates.
  [[nodiscard]] double Predict(std::span<const Input> row) const;
  // The variance of such a prediction, in units of that of a residual. Not for a penalized model.
  [[nodiscard]] double Leverage(std::span<const Input> row) const;

 private:
  // The effect of one number, which most are, with nothing left to look up.
  struct Line {
    size_t column;
    double slope;
    DoubleDouble centre;
  };

  Effect& EffectOf(const Feature& columns);

  const Model& model_;
  bool fitted_;
  double base_;
  std::vector<size_t> columns_;
  std::vector<Effect> effects_;
  std::vector<Line> lines_;
  std::vector<size_t> others_;  // The effects that are not lines.
  std::vector<double> slopes_;
  std::vector<double> offsets_;  // Each slope's mean, less its effect's centre.
};

}  // namespace ufl
