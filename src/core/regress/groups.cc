#include "core/regress/groups.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/base/interrupt.h"
#include "core/regress/matrix_algebra.h"
#include "core/regress/value_format.h"
#include "core/table/buckets.h"

namespace ufl {
namespace {

// Copying so much takes time, and few such groups fit in memory.
constexpr size_t kLargeBytes = size_t{2} << 20;

using Ranks = std::vector<size_t>;

// Stable passes from the last column to the first. No rank exceeds the number of groups.
Vector<uint32_t> SortByRanks(std::span<const Ranks> columns, size_t groups) {
  Vector<uint32_t> sorted(groups);
  std::iota(sorted.begin(), sorted.end(), 0);
  for (size_t c = columns.size(); c-- > 0;) {
    const Buckets<uint32_t> by_rank(
        groups + 1, 0, groups, [&](uint32_t i) { return columns[c][sorted[i]]; },
        [&](uint32_t i) { return sorted[i]; });
    std::ranges::copy(by_rank.all(), sorted.begin());
  }
  return sorted;
}

}  // namespace

Groups::Entry Groups::Keep(Group group) {
  const std::span<std::string_view> key = bytes_.Zeros<std::string_view>(group.key.size());
  for (size_t c = 0; c < key.size(); ++c) {
    if (const auto& text = group.key[c])
      key[c] = {bytes_.Copy(text->data(), text->size(), text->size()).data(), text->size()};
  }
  const CofactorMatrix& matrix = group.cofactors;
  if (matrix.sums.cells().size_bytes() * (matrix.folds.size() + 1) < kLargeBytes)
    return {key, PackMatrix(matrix, bytes_)};
  large_.push_back(std::move(group));
  return {key, {}, large_.size() - 1};
}

void Groups::Read(const Entry& entry, Group& group) const {
  group.key.resize(entry.key.size());
  for (size_t c = 0; c < entry.key.size(); ++c) {
    group.key[c] = entry.key[c].data() != nullptr ? std::optional(entry.key[c]) : std::nullopt;
  }
  UnpackMatrix(entry.matrix, group.cofactors);
}

void Groups::Add(Group group) { entries_.Append(Keep(std::move(group))); }

void Groups::Append(Groups others) {
  for (Entry entry : others.entries_) {
    Poll();
    entry.large += large_.size();
    entries_.Append(entry);
  }
  bytes_.Adopt(std::move(others.bytes_));
  std::ranges::move(others.large_, std::back_inserter(large_));
}

void Groups::Replace(size_t index, Group group) {
  (void)Take(index);
  entries_[index] = Keep(std::move(group));
}

void Groups::ForEach(FunctionRef<void(const Group&)> visit) const {
  Group small;
  for (const Entry& entry : entries_) {
    Poll();
    if (!entry.matrix.empty()) Read(entry, small);
    visit(entry.matrix.empty() ? large_[entry.large] : small);
  }
}

Group Groups::Take(size_t index) {
  const Entry& entry = entries_[index];
  if (entry.matrix.empty()) return std::move(large_[entry.large]);
  Group group;
  Read(entry, group);
  return group;
}

Ranks Groups::RankKeys(size_t part, const Column& column, LevelOrder order) const {
  Array<std::string_view> values;
  for (const Entry& entry : entries_) {
    Poll();
    if (entry.key[part].data() != nullptr) values.Append(entry.key[part]);
  }
  const Ranks of_values = order(column, values);
  Ranks ranks;
  ranks.reserve(size());
  auto next = of_values.begin();
  for (const Entry& entry : entries_) {
    Poll();
    ranks.push_back(entry.key[part].data() != nullptr ? *next++ : size());
  }
  return ranks;
}

void Groups::Merge(std::span<const Column> columns, LevelOrder order, size_t max_terms) {
  if (size() < 2) return;
  const MemoryCharge of_ranks((columns.size() + 1) * size() * sizeof(size_t));
  std::vector<Ranks> ranks;
  for (size_t c = 0; c < columns.size(); ++c) ranks.push_back(RankKeys(c, columns[c], order));
  const Vector<uint32_t> sorted = SortByRanks(ranks, size());

  Array<Entry> merged;
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    Poll();
    const auto is_equal = [&](const Ranks& rank) {
      return rank[sorted[end]] == rank[sorted[first]];
    };
    while (end < sorted.size() && std::ranges::all_of(ranks, is_equal)) ++end;
    if (end - first == 1) {
      merged.Append(entries_[sorted[first]]);
      continue;
    }
    Group sum = Take(sorted[first]);
    for (size_t i = first + 1; i < end; ++i) {
      sum.cofactors =
          Combine(sum.cofactors, Sign::kPlus, Take(sorted[i]).cofactors, order, max_terms);
    }
    merged.Append(Keep(std::move(sum)));
  }
  entries_ = std::move(merged);
}

}  // namespace ufl
