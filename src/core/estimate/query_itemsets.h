#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/estimate/column.h"
#include "core/estimate/predicate.h"

namespace ufl::estimate {

class Itemsets;
class Sample;

// The frequent itemsets over the items of one term, each a mask with a bit for an item. Frequent
// items have low bits. With an itemset come all of its subsets; the empty one and the single items
// are always there.
struct QueryItemsets {
  struct Entry {
    uint64_t items;
    double share;
  };
  static constexpr int kMostItems = 63;

  // Of the rows that have all of these items; nothing if they are not frequent.
  [[nodiscard]] std::optional<double> Find(uint64_t subset) const;
  // The share of the rows that have `having` and no other of `subset`, a frequent itemset.
  [[nodiscard]] double Exactly(uint64_t subset, uint64_t having) const;

  int items = 0;
  uint64_t present = 0;  // The term wants these items, and none of the others.
  double threshold = 0;
  // The part of its items' rows that the term asks for, where it cuts through cells.
  double wanted = 1;
  std::vector<Item> named;     // For each bit, its item; empty if they are from the sample.
  std::vector<Entry> entries;  // The masks rise.
};

class ItemsetSource {
 public:
  ItemsetSource(const Itemsets& stored, const Sample& sample, std::span<const Column> columns)
      : stored_(stored), sample_(sample), columns_(columns) {}

  // Whether each condition asks for one item or for its absence, so that stored itemsets serve.
  [[nodiscard]] bool IsOfItems(const Conjunction& term) const;
  // For any other term each condition is an item, and the itemsets are mined from the sample.
  // Nothing if the term is too long.
  [[nodiscard]] std::optional<QueryItemsets> Gather(const Conjunction& term) const;

 private:
  [[nodiscard]] QueryItemsets FromStored(const Conjunction& term) const;
  [[nodiscard]] QueryItemsets FromSample(const Conjunction& term) const;

  const Itemsets& stored_;
  const Sample& sample_;
  std::span<const Column> columns_;
};

}  // namespace ufl::estimate
