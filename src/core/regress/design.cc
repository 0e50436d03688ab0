#include "core/regress/design.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace ufl {
namespace {

size_t FeatureInMatrix(const CofactorMatrix& matrix, const Feature& feature) {
  if (const auto found = FindFeature(matrix.features, feature)) return *found;
  const CofactorMatrix named{matrix.columns, {feature}};
  throw Error(ErrorKind::kInvalidParameter,
              "the matrix does not hold " + Quoted(named.FeatureName(0)),
              "Its sums would need the rows again.", "Ask for it when computing the matrix.");
}

}  // namespace

void CheckLabel(const Column& column) {
  if (!column.IsCategorical()) return;
  throw Error(ErrorKind::kWrongType, "the label " + Quoted(column.name) + " is categorical",
              "A label must be a number, a boolean, a date or a time.");
}

Design ChooseDesign(const CofactorMatrix& matrix, const FeatureOptions& options, bool intercept) {
  std::vector<size_t> only_in_interactions;
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    if (!FindFeature(matrix.features, {c})) only_in_interactions.push_back(c);
  }
  const ChosenFeatures chosen = ChooseFeatures(ColumnNames(matrix), options, only_in_interactions);
  const size_t label = chosen.label.value();
  CheckLabel(matrix.columns[label]);
  const auto term =
      std::ranges::find(matrix.terms, FeatureInMatrix(matrix, {label}), &Term::feature);
  Design design{.label = static_cast<size_t>(term - matrix.terms.begin()), .intercept = intercept};
  for (const Feature& feature : chosen.features)
    design.features.push_back(FeatureInMatrix(matrix, feature));
  if (options.features || !options.interactions.empty()) return design;

  const auto is_out = [&](size_t column) { return column == label || chosen.excluded[column]; };
  for (size_t f = 0; f < matrix.features.size(); ++f) {
    const Feature& feature = matrix.features[f];
    if (feature.size() > 1 && std::ranges::none_of(feature, is_out)) design.features.push_back(f);
  }
  return design;
}

std::vector<size_t> DesignTerms(const CofactorMatrix& matrix, const Design& design) {
  std::vector<size_t> terms;
  std::vector<bool> in_model(matrix.columns.size());
  bool has_constant = design.intercept;
  for (const size_t f : design.features) {
    const Feature& factors = matrix.features[f];
    const bool selected = design.IsSelected(f);
    std::array<bool, 2> has_reference{};
    for (size_t i = 0; i < factors.size(); ++i) {
      if (!matrix.columns[factors[i]].IsCategorical()) continue;
      has_reference[i] = has_constant && (factors.size() == 1 || in_model[factors[1 - i]]);
      has_constant |= selected;
    }
    for (const size_t column : factors) in_model[column] = in_model[column] || selected;
    const auto own = std::ranges::equal_range(matrix.terms, f, {}, &Term::feature);
    for (const Term& term : own) {
      const bool is_reference =
          (has_reference[0] && term.levels[0] == 0) || (has_reference[1] && term.levels[1] == 0);
      // A column with a single level is reported as constant, and doesn't just vanish.
      if (!is_reference || (own.size() == 1 && factors.size() == 1))
        terms.push_back(&term - matrix.terms.data());
    }
  }
  return terms;
}

}  // namespace ufl
