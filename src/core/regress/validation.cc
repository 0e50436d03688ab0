#include "core/regress/validation.h"

#include <algorithm>
#include <functional>
#include <set>

namespace ufl {
namespace {

template <class Range, class Projection>
bool AllDistinct(const Range& range, const Projection& projection) {
  std::set<std::decay_t<std::invoke_result_t<Projection, decltype(*range.begin())>>> seen;
  return std::ranges::all_of(
      range, [&](const auto& item) { return seen.insert(std::invoke(projection, item)).second; });
}

bool AreSound(const std::vector<Column>& columns) {
  return AllDistinct(columns, &Column::name) &&
         std::ranges::all_of(columns, [](const Column& column) {
           return column.IsCategorical() ? AllDistinct(column.levels, std::identity())
                                         : column.levels.empty();
         });
}

bool IsFeatureOf(const std::vector<Column>& columns, const Feature& feature) {
  return feature.size() <= 2 && (feature.size() < 2 || feature[0] != feature[1]) &&
         std::ranges::all_of(feature, [&](size_t column) { return column < columns.size(); });
}

bool AreLevelsOf(const std::vector<Column>& columns, const Feature& feature,
                 const std::array<size_t, 2>& levels) {
  for (size_t i = 0; i < levels.size(); ++i) {
    const bool categorical = i < feature.size() && columns[feature[i]].IsCategorical();
    if (levels[i] >= (categorical ? columns[feature[i]].levels.size() : 1)) return false;
  }
  return true;
}

}  // namespace

std::string FindDamage(const CofactorMatrix& matrix) {
  const auto is_feature = [&](const Feature& feature) {
    return !feature.empty() && IsFeatureOf(matrix.columns, feature);
  };
  const auto unordered = [](const Feature& feature) {
    return std::pair<size_t, size_t>(std::minmax(feature.front(), feature.back()));
  };
  const auto is_term = [&](const Term& term) {
    return term.feature < matrix.features.size() && !(term.noise < 0) &&
           AreLevelsOf(matrix.columns, matrix.features[term.feature], term.levels);
  };
  if (!AreSound(matrix.columns)) return "A column or a level stands twice.";
  if (!std::ranges::all_of(matrix.features, is_feature) ||
      !AllDistinct(matrix.features, unordered)) {
    return "Its features don't fit its columns.";
  }
  if (!std::ranges::all_of(matrix.terms, is_term) ||
      std::ranges::adjacent_find(matrix.terms, std::not_fn(ComesBefore)) != matrix.terms.end()) {
    return "Its terms don't fit its features.";
  }
  for (size_t f = 0; f < matrix.features.size(); ++f) {
    if (!matrix.IsSparse(f) && !std::ranges::binary_search(matrix.terms, f, {}, &Term::feature))
      return "A term is missing.";
  }
  if (matrix.sums.size() != matrix.terms.size() + 1) return "Its sums don't fit its terms.";
  if (matrix.rows.used < 0 || matrix.rows.dropped < 0 ||
      (matrix.rows.used > 0 && matrix.TotalWeight().hi <= 0)) {
    return "Its count of rows is impossible.";
  }
  return "";
}

std::string FindDamage(const Model& model) {
  const auto is_coefficient = [&](const Coefficient& coefficient) {
    return IsFeatureOf(model.columns, coefficient.columns) &&
           coefficient.std_error.value_or(0) >= 0 &&
           AreLevelsOf(model.columns, coefficient.columns, coefficient.levels);
  };
  if (!AreSound(model.columns)) return "A column or a level stands twice.";
  if (!std::ranges::all_of(model.coefficients, is_coefficient))
    return "Its coefficients don't fit its columns.";
  if (model.rank < (model.intercept ? 1 : 0) ||
      model.rows.used < std::max<int64_t>(model.rank, 1) || model.rows.dropped < 0 ||
      model.rank > std::ssize(model.coefficients)) {
    return "Its count of rows or of terms is impossible.";
  }
  if (model.residual_squares < 0 || model.explained_squares < 0)
    return "A sum of squares is negative.";
  return "";
}

}  // namespace ufl
