#pragma once

// Finds the itemsets that at least `threshold` rows have, depth first on bitsets (Zaki's Eclat).

#include <cstdint>
#include <span>

#include "core/base/memory.h"
#include "core/estimate/bit_planes.h"

namespace ufl::estimate {

// A tree in preorder. A node's itemset is its item and those of its ancestors, which have higher
// numbers; siblings come in rising order. Read as bit masks, the itemsets therefore rise.
struct MinedItemsets {
  struct Node {
    uint32_t rows;
    uint16_t item;
    uint16_t size;
  };

  // Drops the itemsets with fewer rows.
  void RaiseThreshold(uint32_t rows);

  uint32_t threshold = 1;
  Vector<Node> nodes;
};

// `items` holds each item's rows; it is quickest with the most frequent first. The threshold rises
// as far as it must for there to be at most `limit` itemsets, and for the work to stay in
// proportion to that. Every itemset that reaches the final threshold is found.
[[nodiscard]] MinedItemsets MineItemsets(std::span<const RowBits> items, uint32_t threshold,
                                         size_t limit);

}  // namespace ufl::estimate
