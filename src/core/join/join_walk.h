#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/memory.h"
#include "core/join/join_tree.h"
#include "core/join/key_counts.h"
#include "core/table/key_index.h"
#include "core/table/row_source.h"

namespace ufl {

// The rows of a batch that join with every child. All columns have one length.
struct JoinedRows {
  std::span<const uint32_t> rows;                 // Positions in the batch.
  std::vector<uint32_t> keys;                     // Towards the parent; 0 at the root.
  std::vector<std::vector<uint32_t>> child_keys;  // In the order of JoinNode::children.
  RowCounts counts;                               // The rows of the subtree's join that each is in.
};

// What a pass carries along the tree. Semi and anti joins are not visited.
class JoinVisitor {
 public:
  virtual ~JoinVisitor() = default;
  virtual void Begin(size_t /*node*/) {}
  virtual void Visit(size_t /*node*/, Batch& /*batch*/, const JoinedRows& /*joined*/) {}
  virtual void End(size_t /*node*/) {}
};

// Passes over the inputs of a join tree that never build the join (Yannakakis, 1981). The walk
// itself works in the ring of integers: it numbers each node's keys and counts their rows. A
// visitor carries a richer ring by those numbers. Memory grows with the keys, and not with the
// root.
class JoinWalk {
 public:
  // `sources` are in the order of the tree's inputs.
  JoinWalk(const JoinTree& tree, std::span<RowSource* const> sources);

  // Every node but the root, children first. This must be the first pass, and then it also visits
  // rows that a node higher up will drop. After a Down() it visits only the rows of the join.
  void Up(JoinVisitor& visitor);
  // Every node, parents first, with only the rows of the join.
  void Down(JoinVisitor& visitor);
  // Both passes with no visitor: they read only keys.
  void Reduce();
  // The rows of the join, from one scan of each input. In place of any other pass.
  [[nodiscard]] int64_t Count();

  [[nodiscard]] const JoinTree& tree() const { return tree_; }
  // One more than the node's last key, so far.
  [[nodiscard]] size_t key_count(size_t node) const { return nodes_[node].index.size(); }
  // The rows of the join, once the root has been passed.
  [[nodiscard]] int64_t rows() const { return CheckedCount(rows_); }

 private:
  struct Node {
    KeyIndex index;
    KeyCounts counts;
    Vector<uint8_t> reached;  // By key; empty until a Down().
    bool sealed = false;
  };

  enum class Direction : bool { kUp, kDown };

  void Pass(size_t node, Direction direction, JoinVisitor& visitor);
  void FindOwnKeys(size_t node, const Batch& batch);
  void JoinChildren(size_t node, const Batch& batch);
  void DropUnjoined();
  void Record(size_t node, Direction direction);
  std::span<const KeyColumn> KeyColumns(const Batch& batch, const std::vector<size_t>& positions);

  const JoinTree& tree_;
  std::span<RowSource* const> sources_;
  std::vector<Node> nodes_;
  int64_t rows_ = 0;
  JoinedRows joined_;
  std::vector<KeyColumn> key_columns_;
};

}  // namespace ufl
