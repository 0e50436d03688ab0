#include "core/regress/predict/predictor.h"

#include <algorithm>
#include <cmath>

#include "core/regress/solve/square.h"

namespace ufl {
namespace {

int32_t& CellOf(Effect& effect, const std::array<size_t, 2>& levels) {
  size_t cell = 0;
  for (const auto& [column, stride] : effect.categories)
    cell += levels[column == effect.columns[0] ? 0 : 1] * stride;
  return effect.slopes[cell];
}

}  // namespace

Predictor::Predictor(const Model& model)
    : model_(model), fitted_(model.IsFitted()), base_(model.label_mean) {
  for (const Coefficient& term : model.coefficients) {
    if (term.columns.empty()) continue;
    Effect& effect = EffectOf(term.columns);
    CellOf(effect, term.levels) = Effect::kNothing;
    if (!term.estimate || (model.IsPenalized() && *term.estimate == 0)) continue;
    CellOf(effect, term.levels) = static_cast<int32_t>(slopes_.size());
    if (effect.categories.empty()) effect.centre = term.mean;
    slopes_.push_back(*term.estimate);
    offsets_.push_back((term.mean - effect.centre).hi);
    base_ -= slopes_.back() * offsets_.back();
  }
  for (const LevelPair& pair : model.reference_pairs)
    CellOf(EffectOf(pair.columns), pair.levels) = Effect::kNothing;

  std::erase_if(effects_, [](const Effect& effect) { return std::ranges::max(effect.slopes) < 0; });
  for (const Effect& effect : effects_) {
    if (effect.columns.size() == 1 && effect.categories.empty()) {
      lines_.push_back({effect.columns[0], slopes_[effect.slopes[0]], effect.centre});
    } else {
      others_.push_back(&effect - effects_.data());
    }
    for (const size_t column : effect.columns) {
      if (std::ranges::count(columns_, column) == 0) columns_.push_back(column);
    }
  }
}

Effect& Predictor::EffectOf(const Feature& columns) {
  const auto found =
      std::ranges::find(effects_.rbegin(), effects_.rend(), columns, &Effect::columns);
  if (found != effects_.rend()) return *found;
  Effect& effect = effects_.emplace_back(Effect{columns});
  size_t cells = 1;
  for (const size_t column : columns) {
    if (model_.columns[column].IsCategorical()) {
      effect.categories.push_back({column, cells});
      cells *= model_.columns[column].levels.size();
    } else {
      effect.numbers.push_back(column);
    }
  }
  effect.slopes.assign(cells, effect.categories.size() == 2 ? Effect::kUnseen : Effect::kNothing);
  return effect;
}

double Predictor::Predict(std::span<const Input> row) const {
  if (!fitted_) return NAN;
  double sum = 0;
  for (const auto& [column, slope, centre] : lines_)
    sum += slope * ((row[column].number.hi - centre.hi) + (row[column].number.lo - centre.lo));
  for (const size_t other : others_) {
    const Effect& effect = effects_[other];
    const int32_t slope = effect.SlopeAt(row);
    if (slope == Effect::kUnseen) return NAN;
    if (slope >= 0) sum += slopes_[slope] * effect.ValueAt(row).hi;
  }
  return base_ + sum;
}

double Predictor::Leverage(std::span<const Input> row) const {
  std::vector<double> terms(slopes_.size());
  for (const Effect& effect : effects_) {
    if (const int32_t slope = effect.SlopeAt(row); slope >= 0)
      terms[slope] = effect.ValueAt(row).hi;
  }
  const double* root = model_.root.data();
  for (size_t i = 0; i < terms.size(); root += ++i)
    terms[i] = (terms[i] - offsets_[i] - Dot(std::span(terms).first(i), root)) / root[i];
  return Dot(terms, terms.data()) + (model_.intercept ? 1 / model_.total_weight : 0);
}

}  // namespace ufl
