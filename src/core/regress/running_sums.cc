#include "core/regress/running_sums.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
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

}  // namespace

RunningSums::RunningSums(const CofactorSpec& spec, const PassLayout& layout)
    : spec_(spec),
      layout_(layout),
      shifts_(layout.width),
      terms_by_code_(spec.shape.features.size()) {
  if (layout.width - 1 > spec.max_terms) throw TooManyNumericTerms(spec.max_terms);
  if (spec.group_by.empty()) group(1);
}

// With all the folds of the last one.
void RunningSums::AddGroups(uint32_t last) {
  const size_t width = (layout_.width + kLanes - 1) / kLanes * kLanes;
  const auto plane = [&] { return arena_.Zeros<double>(layout_.width * width).data(); };
  while (groups_.size() < FirstFold(last) + spec_.folds - 1) {
    groups_.Append({.dense = {plane(), plane(), width},
                    .sparse = {.width = width},
                    .input_rows = arena_.Zeros<int64_t>(layout_.nodes.size()).data()});
  }
}

void RunningSums::MakeRoom(GroupSums& sums, uint32_t terms) {
  for (uint32_t& size = sums.terms; size < terms; ++size) {
    sums.sparse.high = arena_.RoomForOneMore(sums.sparse.high, size, sums.sparse.width);
    sums.sparse.low = arena_.RoomForOneMore(sums.sparse.low, size, sums.sparse.width);
    sums.triangle = arena_.RoomForOneMore(sums.triangle, size);
    sums.triangle[size] = arena_.Zeros<DoubleDouble>(size + 1).data();
  }
}

uint32_t RunningSums::MetCount(uint32_t id) const {
  return spec_.group_by.empty() ? sparse_.size() : groups_[FirstFold(id) - 1].met_count;
}

GroupSums& RunningSums::Meet(uint32_t id, std::span<uint32_t> terms) {
  const uint32_t first_fold = FirstFold(id);
  GroupSums& first = group(first_fold);
  for (uint32_t& term : spec_.group_by.empty() ? terms.first(0) : terms) {
    const uint32_t meeting = meetings_.Insert(first_fold, term);
    if (meeting == own_terms_.size()) {
      const uint32_t size = first.met_count++;
      own_terms_.Append(size);
      first.met = arena_.RoomForOneMore(first.met, size);
      first.met[size] = term;
    }
    term = own_terms_[meeting];
  }
  MakeRoom(group(id), MetCount(id));
  return group(id);
}

std::optional<DoubleDouble>& RunningSums::shift(size_t position, uint32_t id) {
  if (id == 0 || spec_.group_by.empty() || shifts_[position]) return shifts_[position];
  auto*& own = group(FirstFold(id)).shifts;
  if (own == nullptr) {
    own = arena_.Zeros<std::optional<DoubleDouble>>(layout_.width).data();
    std::uninitialized_default_construct_n(own, layout_.width);
  }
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
    Poll();
    weight += Cell(sums, 0, 0);
    sum += Cell(sums, position, 0);
    squares += Cell(sums, position, position);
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

// Rows are the dense positions, and then the group's sparse terms.
DoubleDouble RunningSums::Cell(const GroupSums& sums, size_t a, size_t b) const {
  const size_t dense = layout_.width;
  const auto [column, row] = std::minmax(a, b);
  if (row < dense) return sums.dense.At<DoubleDouble>(row, column).Normalized();
  if (row - dense >= sums.terms) return {};
  if (column < dense) return sums.sparse.At<DoubleDouble>(row - dense, column).Normalized();
  return sums.SparseProduct(row - dense, column - dense).Normalized();
}

// Returns the row of the constant, and of each term.
std::vector<size_t> RunningSums::FillTerms(uint32_t first_fold, const CofactorMatrix& all,
                                           double noise, CofactorMatrix& matrix) {
  const size_t dense = layout_.width;
  const std::span<const GroupSums> folds(&group(first_fold), spec_.folds);
  std::vector<std::pair<Term, size_t>> found;
  found.reserve(dense - 1 + MetCount(first_fold));
  for (size_t t = 0; t + 1 < dense; ++t) {
    auto& [term, row] = found.emplace_back(all.terms[t], layout_.positions[all.terms[t].feature]);
    term.shift = shift(row, first_fold).value_or(DoubleDouble{});
  }
  for (uint32_t own = 0; own < MetCount(first_fold); ++own)
    found.emplace_back(all.terms[dense - 1 + (spec_.group_by.empty() ? own : folds[0].met[own])],
                       dense + own);
  std::ranges::sort(found, ComesBefore, &std::pair<Term, size_t>::first);

  std::vector<size_t> rows = {0};
  for (const auto& [term, row] : found) {
    double squares = 0;
    for (const GroupSums& sums : folds) squares += Cell(sums, row, row).hi;
    if (row >= dense && squares == 0) continue;
    matrix.terms.emplace_back(term).noise = noise * squares;
    rows.push_back(row);
  }
  TakeUsedLevels(matrix, all.columns);
  return rows;
}

void RunningSums::FillSums(std::span<const GroupSums> folds, std::span<const size_t> rows,
                           CofactorMatrix& matrix) const {
  const auto fill = [&](const GroupSums& sums, SymmetricMatrix& to) {
    to.Grow(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      Poll();
      for (size_t j = 0; j <= i; ++j) to(i, j) = Cell(sums, rows[i], rows[j]);
    }
    if (!spec_.weight) RoundCounts(matrix, to);
  };
  if (folds.size() == 1) return fill(folds[0], matrix.sums);
  matrix.sums.Grow(rows.size());
  for (const GroupSums& sums : folds) {
    Fold& fold = matrix.folds.emplace_back(Fold{sums.rows_used});
    fill(sums, fold.sums);
    std::ranges::transform(matrix.sums.cells(), fold.sums.cells(), matrix.sums.cells().begin(),
                           std::plus());
  }
}

void RunningSums::FillCounts(std::span<const GroupSums> folds, CofactorMatrix& matrix) const {
  int64_t joined = 0;
  for (const GroupSums& sums : folds) {
    joined = CheckedCount(AddCounts(joined, sums.rows_joined));
    matrix.rows.used = AddCounts(matrix.rows.used, sums.rows_used);
    matrix.rows.log_weights += ToDouble(sums.log_weights);
  }
  matrix.rows.dropped = joined - matrix.rows.used;
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    int64_t own = 0;
    for (const GroupSums& sums : folds) own += sums.input_rows[spec_.places[c].input];
    matrix.columns[c].repeats = own > 0 ? matrix.rows.used - own : 0;
  }
}

void RunningSums::Finish(const FeatureReader& reader, LevelNamer name, LevelOrder order,
                         double noise, FunctionRef<void(Group)> take) {
  CofactorMatrix all = AllTerms(reader, name);
  SortLevels(all, order);
  for (uint32_t first = 1, id = 1; first <= groups_.size(); first += spec_.folds, ++id) {
    Poll();
    const std::span<const GroupSums> folds(&group(first), spec_.folds);
    CofactorMatrix matrix = spec_.shape;
    FillSums(folds, FillTerms(first, all, noise, matrix), matrix);
    FillCounts(folds, matrix);
    if (matrix.rows.dropped > 0) matrix.rows.dropped_through = reader.DroppedThrough();
    take({reader.GroupKey(id, name), std::move(matrix)});
  }
}

}  // namespace ufl
