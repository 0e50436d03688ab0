#pragma once

#include <span>
#include <vector>

#include "pg/planner/joins/join_input.h"
#include "pg/planner/joins/join_shape.h"

namespace ufl::pg {

// The query equates two keys of one domain.
struct KeyEdge {
  [[nodiscard]] TableSet tables() const { return Only(left.table) | Only(right.table); }
  [[nodiscard]] KeyEdge From(size_t table) const;

  // By their numbers in the shape. If only one key is unique, it is on the left.
  estimate::JoinEdge::End left;
  estimate::JoinEdge::End right;
  // An equality for each column of the key.
  std::vector<JoinShape::Pair> pairs;
  // The outer join in whose ON they stand.
  int special = kNone;
};

// Those that tell most come first. Throws.
[[nodiscard]] std::vector<KeyEdge> FindKeyEdges(const JoinShape& shape,
                                                std::span<const JoinInput> inputs);

}  // namespace ufl::pg
