#pragma once

// Who computes which product, and so what each node must be told by the others.
//
// Dense features stand in one row in the tree's order, after the constant 1. A node multiplies its
// own features by all that stand before them, which its parent passes down as sums for each key.
// So a node sends means up only if a later sibling needs them, and the last child, which is the
// widest, never does. A node with sparse features multiplies them by the whole row. Two sparse
// features meet at their nodes' lowest common ancestor, to which their levels are sent up.

#include <cstddef>
#include <vector>

#include "core/join/join_tree.h"
#include "core/regress/cofactor_spec.h"

namespace ufl {

struct NodeLayout {
  std::vector<size_t> dense;  // Its own features.
  std::vector<size_t> sparse;
  std::vector<size_t> children;  // Positions in JoinNode::children, in the row's order.

  // Its own features stand from `begin` up to `own_end`, and those below it up to `end`.
  size_t begin = 0;
  size_t own_end = 0;
  size_t end = 0;
  size_t sparse_below = 0;  // In the subtree, its own included.
  bool weight_below = false;

  size_t outside_width = 0;  // How much of the row its parent passes down; 0 for none.
  size_t row_width = 0;      // How much of the row it needs on the way down.
  bool gathered = false;     // Its parent needs its means on the way down.
  bool sends_means = false;
  bool sends_levels = false;
};

struct PassLayout {
  PassLayout(const JoinTree& tree, const CofactorSpec& spec);

  std::vector<NodeLayout> nodes;
  size_t width = 0;               // Of the whole row.
  std::vector<size_t> positions;  // Of each dense feature in the row.
};

}  // namespace ufl
