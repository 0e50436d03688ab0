#pragma once

// A table's frequent itemsets. They are stored as a stream of numbers, about two bytes an itemset:
//
//   the rows, the threshold, the items, the itemsets; each item's column and cell; then for each
//   itemset in preorder, the levels that it goes up, the items that it skips after its elder
//   sibling's, and its rows beyond the threshold.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/estimate/cells.h"
#include "core/estimate/mining.h"

namespace ufl::estimate {

struct FittedItemsets {
  // From the first `rows` rows, with at most `limit` itemsets of the `most_items` most frequent
  // items.
  [[nodiscard]] static FittedItemsets Mine(const CodedTable& table, size_t rows, uint32_t threshold,
                                           size_t limit, size_t most_items = SIZE_MAX);
  // Raises the threshold until they fit in `bytes`.
  [[nodiscard]] std::vector<uint8_t> Write(size_t bytes);

  size_t rows = 0;
  std::vector<Item> items;  // The most frequent first.
  MinedItemsets mined;
};

class Itemsets {
 public:
  // No bytes stand for no itemsets.
  Itemsets(std::span<const uint8_t> stored, std::span<const Column> columns);

  // The share of the rows from which an itemset is frequent.
  [[nodiscard]] double threshold() const { return threshold_ / rows_; }
  [[nodiscard]] size_t WorkingBytes() const { return nodes_.size() * sizeof(Node); }
  // Nothing if the item is not frequent.
  [[nodiscard]] std::optional<uint32_t> NumberOf(Item item) const;

  // Visits the itemsets made of these items, whose numbers rise. It gets each one's share, and the
  // positions of its items as a mask. The masks rise too.
  void Within(std::span<const uint32_t> numbers, FunctionRef<void(uint64_t, double)> visit) const;
  void ForEach(FunctionRef<void(std::span<const Item>, double)> visit) const;

 private:
  struct Node {
    uint32_t rows;
    uint32_t end;  // Of its descendants.
    uint32_t item;
  };

  void Descend(uint32_t node, uint64_t mask, std::span<const uint32_t> numbers,
               FunctionRef<void(uint64_t, double)> visit) const;

  double rows_ = 1;
  double threshold_ = 2;
  std::vector<Item> items_;
  std::vector<uint32_t> by_item_;  // Their numbers, in the order of the items.
  std::vector<uint32_t> singles_;  // Their nodes.
  std::vector<Node> nodes_;        // In preorder.
};

}  // namespace ufl::estimate
