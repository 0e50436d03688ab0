#pragma once

// A join, held in memory in factorized form (Olteanu and Závodný's d-representations).
//
// The rows of an input that share a key towards its parent form a union. Each row is the product
// of its own values and of one union of each child. A union is stored once, however many rows
// refer to it, and only rows of the join are stored at all.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "core/base/memory.h"
#include "core/join/join_tree.h"
#include "core/table/row_source.h"

namespace ufl {

// A ValueColumn that owns its values. What that has as null is empty here.
struct StoredColumn {
  Vector<double> high;
  Vector<double> low;
  Vector<uint32_t> codes;
};

// The rows of one input, as columns. A scan's keys are the row's union, then those of its children.
struct StoredRows final : RowSource {
  void Scan(FunctionRef<void(Batch&)> consume) override;

  [[nodiscard]] size_t size() const { return unions.front().size(); }

  std::vector<Vector<uint32_t>> unions;
  std::vector<StoredColumn> values;  // Empty if there is no row.
};

class FactorizedView {
 public:
  // Reads the root once and the other inputs twice. It loads the values of no row that the join
  // drops. Afterwards the view needs neither argument.
  FactorizedView(const JoinTree& tree, std::span<RowSource* const> sources);
  FactorizedView(const FactorizedView&) = delete;
  FactorizedView& operator=(const FactorizedView&) = delete;

  // With sources(), the same join again, for any walk. Inputs keep their numbers, and all joins are
  // inner: semi and anti joins have done their work, and the padding is a row like any other.
  [[nodiscard]] const JoinTree& tree() const { return tree_; }
  [[nodiscard]] std::span<RowSource* const> sources() const { return sources_; }
  [[nodiscard]] const StoredRows& RowsOf(size_t node) const { return inputs_[tree_[node].input]; }

 private:
  JoinTree tree_;
  std::deque<StoredRows> inputs_;
  std::vector<RowSource*> sources_;
};

}  // namespace ufl
