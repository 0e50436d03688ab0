#include "core/regress/cofactor_matrix.h"

#include <algorithm>
#include <tuple>

#include "core/regress/refusals.h"

namespace ufl {
namespace {

template <class Visit>
void ForEachLevelOf(CofactorMatrix& matrix, size_t column, const Visit& visit) {
  for (Term& term : matrix.terms) {
    const Feature& feature = matrix.features[term.feature];
    for (size_t factor = 0; factor < feature.size(); ++factor) {
      if (feature[factor] == column) visit(term.levels[factor]);
    }
  }
}

// Moves each level to places[level], keeping the first of those that share one.
void MoveLevels(CofactorMatrix& matrix, size_t column, const std::vector<size_t>& places) {
  std::vector<std::string>& levels = matrix.columns[column].levels;
  std::vector<std::string> moved;
  for (size_t level = levels.size(); level-- > 0;) {
    moved.resize(std::max(moved.size(), places[level] + 1));
    moved[places[level]] = std::move(levels[level]);
  }
  levels = std::move(moved);
  ForEachLevelOf(matrix, column, [&](size_t& level) { level = places[level]; });
}

}  // namespace

bool ComesBefore(const Term& a, const Term& b) {
  return std::tie(a.feature, a.levels[1], a.levels[0]) <
         std::tie(b.feature, b.levels[1], b.levels[0]);
}

DoubleDouble CofactorMatrix::Mean(size_t term) const {
  return terms[term].shift + sums(term + 1, 0) / TotalWeight();
}

DoubleDouble CofactorMatrix::Cofactor(size_t i, size_t j) const {
  const auto shift = [&](size_t row) { return row == 0 ? DoubleDouble{} : terms[row - 1].shift; };
  return sums(i, j) + shift(j) * sums(i, 0) + shift(i) * (sums(j, 0) + shift(j) * TotalWeight());
}

bool CofactorMatrix::IsSparse(size_t feature) const {
  return std::ranges::any_of(features[feature],
                             [&](size_t c) { return columns[c].IsCategorical(); });
}

bool CofactorMatrix::IsIndicator(size_t feature) const {
  return std::ranges::all_of(features[feature],
                             [&](size_t c) { return columns[c].IsCategorical(); });
}

std::string CofactorMatrix::FeatureName(size_t feature) const {
  const Feature& factors = features[feature];
  return columns[factors[0]].name + (factors.size() > 1 ? ":" + columns[factors[1]].name : "");
}

std::string CofactorMatrix::TermName(size_t term) const {
  const Feature& factors = features[terms[term].feature];
  std::string name;
  for (size_t factor = 0; factor < factors.size(); ++factor) {
    const Column& column = columns[factors[factor]];
    name.append(factor > 0 ? ":" : "").append(column.name);
    if (column.IsCategorical()) name.append("=").append(column.levels[terms[term].levels[factor]]);
  }
  return name;
}

void RefuseTerms(const CofactorMatrix& shape, std::span<const Term> terms, size_t max_terms) {
  std::vector<size_t> counts(shape.features.size());
  for (const Term& term : terms) ++counts[term.feature];
  const size_t feature = std::ranges::max_element(counts) - counts.begin();
  throw TooManyLevels(shape, feature, max_terms);
}

void SortLevels(CofactorMatrix& matrix, LevelOrder order) {
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    const Column& column = matrix.columns[c];
    const std::vector<std::string_view> levels(column.levels.begin(), column.levels.end());
    if (!levels.empty()) MoveLevels(matrix, c, order(column, levels));
  }
}

void TakeUsedLevels(CofactorMatrix& matrix, std::span<const Column> all) {
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    if (!matrix.columns[c].IsCategorical()) continue;
    std::vector<size_t> used;
    ForEachLevelOf(matrix, c, [&](size_t level) { used.push_back(level); });
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    matrix.columns[c].levels.clear();
    for (const size_t level : used) matrix.columns[c].levels.push_back(all[c].levels[level]);
    ForEachLevelOf(matrix, c, [&](size_t& level) {
      level = std::ranges::lower_bound(used, level) - used.begin();
    });
  }
}

}  // namespace ufl
