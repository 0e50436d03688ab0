#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/memory.h"
#include "core/join/join_tree.h"

namespace ufl {

// Counts stick here and do not fail: a key that overflows may never be reached.
constexpr int64_t kCountless = INT64_MAX;

[[nodiscard]] inline int64_t AddCounts(int64_t a, int64_t b) {
  return __builtin_add_overflow(a, b, &a) ? kCountless : a;
}

[[nodiscard]] int64_t SumCounts(std::span<const int64_t> counts);

// Writes the positions of the counts that are not 0, and returns how many there are.
[[nodiscard]] size_t NonzeroPositions(std::span<const int64_t> counts,
                                      std::span<uint32_t> positions);

// An error if the count has overflowed.
[[nodiscard]] int64_t CheckedCount(int64_t count);

// For each key of a node, the rows of its subtree's join. Key 0, no match, makes all kinds of join
// one product: it counts none in an inner or semi join, the padding in a left one, and one in an
// anti join.
class KeyCounts {
 public:
  void Add(std::span<const uint32_t> keys, std::span<const int64_t> counts, size_t key_count);
  void Seal(JoinKind kind, size_t key_count);

  // counts[i] *= the count of keys[i].
  void Multiply(std::span<const uint32_t> keys, std::span<int64_t> counts) const;

  [[nodiscard]] int64_t operator[](size_t key) const { return counts_[key]; }

 private:
  Vector<int64_t> counts_;
  // As under a primary key. Multiplying then needs no look-up.
  bool matches_count_one_ = false;
};

}  // namespace ufl
