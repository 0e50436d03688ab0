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

bool FoldsAreSound(const CofactorMatrix& matrix) {
  int64_t rows_left = matrix.rows.used;
  for (const Fold& fold : matrix.folds) {
    if (fold.sums.size() != matrix.sums.size() || fold.rows < 0 || fold.rows > rows_left ||
        (fold.rows > 0 && fold.sums(0, 0).hi <= 0)) {
      return false;
    }
    rows_left -= fold.rows;
  }
  return matrix.folds.empty() || rows_left == 0;
}

bool RootIsSound(const Model& model) {
  const size_t slopes = std::ranges::count_if(model.coefficients, [](const Coefficient& term) {
    return term.estimate && !term.columns.empty();
  });
  const size_t size = model.IsPenalized() ? 0 : slopes;
  if (model.root.size() != size * (size + 1) / 2) return false;
  for (size_t row = 1; row <= size; ++row) {
    if (model.root[row * (row + 1) / 2 - 1] <= 0) return false;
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
  if (!FoldsAreSound(matrix)) return "Its folds don't fit its sums.";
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
  const auto is_pair = [&](const LevelPair& pair) {
    return pair.columns.size() == 2 && IsFeatureOf(model.columns, pair.columns) &&
           AreLevelsOf(model.columns, pair.columns, pair.levels);
  };
  if (!std::ranges::all_of(model.reference_pairs, is_pair))
    return "Its pairs of levels don't fit its columns.";
  if (!RootIsSound(model)) return "Its factorization doesn't fit its coefficients.";
  const int64_t least_rows = model.IsPenalized() ? std::min<int64_t>(model.rank, 1) : model.rank;
  if (model.rank < 0 || model.rank > std::ssize(model.coefficients) ||
      model.rows.used < least_rows || model.rows.dropped < 0 || model.clusters < 0 ||
      (model.IsFitted() && (model.rows.used == 0 || model.total_weight <= 0))) {
    return "Its count of rows or of terms is impossible.";
  }
  if (model.residual_squares < 0 || model.explained_squares < 0)
    return "A sum of squares is negative.";
  return "";
}

}  // namespace ufl
