#include "core/regress/running_sums.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/interrupt.h"
#include "core/join/row_counts.h"
#include "core/regress/refusals.h"

namespace ufl {
namespace {

// The shares in which levels travel are fractions, but without weights what they add up to is a
// count.
void RoundCounts(CofactorMatrix& matrix) {
  std::vector<size_t> counted = {0};
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    if (matrix.IsIndicator(matrix.terms[t].feature)) counted.push_back(t + 1);
  }
  for (size_t i = 0; i < counted.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      DoubleDouble& count = matrix.sums(counted[i], counted[j]);
      count = {std::rint(count.hi), std::rint(count.lo)};
    }
  }
}

}  // namespace

RunningSums::RunningSums(const CofactorSpec& spec, const PassLayout& layout)
    : spec_(spec),
      layout_(layout),
      shifts_(layout.width),
      terms_by_code_(spec.shape.features.size()) {
  if (layout.width - 1 > spec.max_terms) throw TooManyNumericTerms(spec.max_terms);
  if (spec.group_by.empty()) group(1);
}

GroupSums& RunningSums::group(uint32_t id) {
  while (groups_.size() < id) groups_.push_back({RowBlock(layout_.width, layout_.width)});
  GroupSums& sums = groups_[id - 1];
  if (sums.sparse_products.size() < sparse_.size()) {
    sums.products.Reserve(layout_.width + sparse_.size());
    sums.sparse_products.Grow(sparse_.size());
  }
  return sums;
}

uint32_t RunningSums::AddTerm(size_t feature, uint32_t code) {
  Vector<uint32_t>& known = terms_by_code_[feature];
  known.resize(std::max<size_t>(known.size(), code + 1));
  sparse_.push_back({feature, code});
  known[code] = sparse_.size();
  if (layout_.width - 1 + sparse_.size() > spec_.max_terms) {
    std::vector<Term> terms;
    for (const Level& level : sparse_) terms.push_back({level.feature});
    RefuseTerms(spec_.shape, terms, spec_.max_terms);
  }
  return known[code] - 1;
}

bool RunningSums::ShiftStrays(size_t position) const {
  DoubleDouble weight;
  DoubleDouble sum;
  DoubleDouble squares;
  for (const GroupSums& sums : groups_) {
    weight += sums.products.Sum(0, 0);
    sum += sums.products.Sum(position, 0);
    squares += sums.products.Sum(position, position);
  }
  if (weight.hi == 0) return false;
  const double about_mean = (squares - sum * (sum / weight)).hi;
  return !(about_mean >= squares.hi * 1e-8);
}

// The dense terms, and then the sparse ones as they were met.
CofactorMatrix RunningSums::AllTerms(const FeatureReader& reader, LevelNamer name) const {
  CofactorMatrix all = spec_.shape;
  for (size_t f = 0; f < all.features.size(); ++f) {
    if (all.IsSparse(f)) continue;
    all.terms.push_back(
        {.feature = f, .shift = shifts_[layout_.positions[f]].value_or(DoubleDouble{})});
  }
  for (const auto [feature, code] : sparse_) {
    Term& term = all.terms.emplace_back(Term{feature});
    const std::array<uint32_t, 2> codes = reader.ColumnCodes(feature, code);
    for (size_t factor = 0; factor < codes.size(); ++factor) {
      if (codes[factor] == 0) continue;
      const size_t column = all.features[feature][factor];
      term.levels[factor] = all.columns[column].levels.size();
      all.columns[column].levels.push_back(name(spec_.places[column], codes[factor]));
    }
  }
  return all;
}

// `a` and `b` are rows of `products`.
DoubleDouble RunningSums::Cell(const GroupSums& sums, size_t a, size_t b) const {
  const size_t dense = layout_.width;
  if (std::min(a, b) < dense) return sums.products.Sum(std::max(a, b), std::min(a, b));
  return sums.sparse_products(a - dense, b - dense).Normalized();
}

std::vector<Group> RunningSums::Finish(const FeatureReader& reader, LevelNamer name,
                                       LevelOrder order, double noise) {
  CofactorMatrix all = AllTerms(reader, name);
  SortLevels(all, order);
  const std::vector<Term> terms = std::exchange(all.terms, {});
  std::vector<size_t> sorted(terms.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, [&](size_t a, size_t b) { return ComesBefore(terms[a], terms[b]); });

  std::vector<Group> results;
  for (uint32_t id = 1; id <= groups_.size(); ++id) {
    GroupSums& sums = group(id);
    CofactorMatrix matrix = all;
    std::vector<size_t> rows = {0};
    for (const size_t t : sorted) {
      const bool dense = t + 1 < layout_.width;
      const size_t row = dense ? layout_.positions[terms[t].feature] : t + 1;
      const double squares = Cell(sums, row, row).hi;
      if (!dense && squares == 0) continue;
      matrix.terms.emplace_back(terms[t]).noise = noise * squares;
      rows.push_back(row);
    }
    matrix.sums.Grow(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      Poll();
      for (size_t j = 0; j <= i; ++j) matrix.sums(i, j) = Cell(sums, rows[i], rows[j]);
    }
    if (!spec_.weight) RoundCounts(matrix);
    DropUnusedLevels(matrix);
    matrix.rows = {CheckedCount(sums.rows_used), CheckedCount(sums.rows_joined) - sums.rows_used};
    matrix.rows.log_weights = ToDouble(sums.log_weights);
    if (matrix.rows.dropped > 0) matrix.rows.dropped_through = reader.DroppedThrough();
    results.push_back({reader.GroupKey(id, name), std::move(matrix)});
    sums = {};
  }
  return results;
}

}  // namespace ufl
