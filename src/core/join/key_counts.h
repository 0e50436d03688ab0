#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/array.h"
#include "core/join/join_tree.h"
#include "core/join/row_counts.h"

namespace ufl {

// For each key of a node, the rows of its subtree's join. Key 0, no match, makes all kinds of join
// one product: it counts none in an inner or semi join, the padding in a left one, and one in an
// anti join.
class KeyCounts {
 public:
  void Add(std::span<const uint32_t> keys, const RowCounts& counts, size_t key_count);
  void Seal(JoinKind kind, size_t key_count);

  // counts[i] *= the count of keys[i].
  void Multiply(std::span<const uint32_t> keys, RowCounts& counts) const;

  [[nodiscard]] int64_t operator[](size_t key) const { return counts_[key]; }

 private:
  Array<int64_t> counts_;
  // As under a primary key. Multiplying then needs no look-up.
  bool matches_count_one_ = false;
};

}  // namespace ufl
