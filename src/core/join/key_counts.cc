#include "core/join/key_counts.h"

#include <algorithm>

#include "core/base/vectorize.h"

namespace ufl {
namespace {

bool AllMatch(std::span<const uint32_t> keys) {
  uint32_t least = 1;
  Vectorized([keys, &least] {
    uint32_t so_far = 1;
    for (const uint32_t key : keys) so_far = std::min(so_far, key);
    least = so_far;
  });
  return least != 0;
}

}  // namespace

void KeyCounts::Add(std::span<const uint32_t> keys, const RowCounts& counts, size_t key_count) {
  counts_.GrowTo(key_count);
  for (size_t i = 0; i < keys.size(); ++i)
    counts_[keys[i]] = AddCounts(counts_[keys[i]], counts[i]);
}

void KeyCounts::Seal(JoinKind kind, size_t key_count) {
  counts_.GrowTo(key_count);
  if (kind == JoinKind::kSemi || kind == JoinKind::kAnti) {
    std::ranges::fill(counts_, kind == JoinKind::kSemi ? 1 : 0);
    counts_[0] = kind == JoinKind::kAnti ? 1 : 0;
  }
  matches_count_one_ = counts_[0] <= 1 && std::all_of(counts_.begin() + 1, counts_.end(),
                                                      [](int64_t count) { return count == 1; });
}

void KeyCounts::Multiply(std::span<const uint32_t> keys, RowCounts& row_counts) const {
  if (matches_count_one_ && (counts_[0] == 1 || AllMatch(keys))) return;
  const std::span<int64_t> counts = row_counts.Edit();
  if (matches_count_one_) {
    Vectorized([=] {
      for (size_t i = 0; i < keys.size(); ++i) counts[i] &= -static_cast<int64_t>(keys[i] != 0);
    });
    return;
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    counts[i] = MultiplyCounts(counts[i], counts_[keys[i]]);
  }
}

}  // namespace ufl
