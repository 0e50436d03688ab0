#include "core/regress/running_sums.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/interrupt.h"
#include "core/join/row_counts.h"
#include "core/regress/refusals.h"

namespace ufl {
namespace {

// The shares in which levels travel are fractions, but without weights what they add up to is a
// count.
void RoundCounts(const CofactorMatrix& matrix, SymmetricMatrix& sums) {
  std::vector<size_t> counted = {0};
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    if (matrix.IsIndicator(matrix.terms[t].feature)) counted.push_back(t + 1);
  }
  for (size_t i = 0; i < counted.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      DoubleDouble& count = sums(counted[i], counted[j]);
      count = {std::rint(count.hi), std::rint(count.lo)};
    }
  }
}

// Roughly, with the copies of the group that sorting and merging make.
size_t BytesOfDescription(const CofactorMatrix& matrix) {
  size_t bytes = 3 * sizeof(Group) + matrix.terms.capacity() * sizeof(Term) +
                 matrix.columns.size() * (sizeof(Column) + 64);
  for (const Column& column : matrix.columns) {
    for (const std::string& level : column.levels) bytes += sizeof(std::string) + level.size();
  }
  return bytes;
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
  while (groups_.size() < id) {
    groups_.push_back({.products = RowBlock(layout_.width, layout_.width),
                       .input_rows = std::vector<int64_t>(layout_.nodes.size())});
  }
  GroupSums& sums = groups_[id - 1];
  if (sums.sparse_products.size() < sparse_.size()) {
    sums.products.Reserve(layout_.width + sparse_.size());
    sums.sparse_products.Grow(sparse_.size());
  }
  return sums;
}

std::optional<DoubleDouble>& RunningSums::shift(size_t position, uint32_t id) {
  if (id == 0 || spec_.group_by.empty() || shifts_[position]) return shifts_[position];
  auto& own = group(id - (id - 1) % spec_.folds).shifts;
  own.resize(layout_.width);
  return own[position];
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
    if (!all.IsSparse(f)) all.terms.push_back({.feature = f});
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

// `rows` are those of `products` that the matrix has.
void RunningSums::FillSums(std::span<GroupSums* const> folds, std::span<const size_t> rows,
                           CofactorMatrix& matrix) const {
  const auto fill = [&](const GroupSums& sums, SymmetricMatrix& to) {
    to.Grow(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      Poll();
      for (size_t j = 0; j <= i; ++j) to(i, j) = Cell(sums, rows[i], rows[j]);
    }
    if (!spec_.weight) RoundCounts(matrix, to);
  };
  if (folds.size() == 1) return fill(*folds[0], matrix.sums);
  matrix.sums.Grow(rows.size());
  for (const GroupSums* sums : folds) {
    Fold& fold = matrix.folds.emplace_back(Fold{sums->rows_used});
    fill(*sums, fold.sums);
    std::ranges::transform(matrix.sums.cells(), fold.sums.cells(), matrix.sums.cells().begin(),
                           std::plus());
  }
}

void RunningSums::FillCounts(std::span<GroupSums* const> folds, CofactorMatrix& matrix) const {
  int64_t joined = 0;
  for (const GroupSums* sums : folds) {
    joined = CheckedCount(AddCounts(joined, sums->rows_joined));
    matrix.rows.used = AddCounts(matrix.rows.used, sums->rows_used);
    matrix.rows.log_weights += ToDouble(sums->log_weights);
  }
  matrix.rows.dropped = joined - matrix.rows.used;
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    int64_t own = 0;
    for (const GroupSums* sums : folds) own += sums->input_rows[spec_.places[c].input];
    matrix.columns[c].repeats = own > 0 ? matrix.rows.used - own : 0;
  }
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
  results.reserve(groups_.size() / spec_.folds);
  for (uint32_t id = 1; (id - 1) * spec_.folds < groups_.size(); ++id) {
    Poll();
    std::vector<GroupSums*> folds(spec_.folds);
    for (size_t f = 0; f < folds.size(); ++f) folds[f] = &group((id - 1) * spec_.folds + f + 1);
    CofactorMatrix matrix = all;
    std::vector<size_t> rows = {0};
    for (const size_t t : sorted) {
      const bool dense = t + 1 < layout_.width;
      const size_t row = dense ? layout_.positions[terms[t].feature] : t + 1;
      double squares = 0;
      for (const GroupSums* sums : folds) squares += Cell(*sums, row, row).hi;
      if (!dense && squares == 0) continue;
      matrix.terms.emplace_back(terms[t]).noise = noise * squares;
      if (dense) matrix.terms.back().shift = shift(row, id * spec_.folds).value_or(DoubleDouble{});
      rows.push_back(row);
    }
    FillSums(folds, rows, matrix);
    FillCounts(folds, matrix);
    DropUnusedLevels(matrix);
    if (matrix.rows.dropped > 0) matrix.rows.dropped_through = reader.DroppedThrough();
    MemoryCharge description(BytesOfDescription(matrix));
    results.push_back({reader.GroupKey(id, name), std::move(matrix), std::move(description)});
    for (GroupSums* sums : folds) *sums = {};
  }
  return results;
}

}  // namespace ufl
