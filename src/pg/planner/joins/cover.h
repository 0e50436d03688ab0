#pragma once

// How far the key edges span a set of tables. It depends on nothing but the set, so neither does an
// estimate. Everything here throws.

#include <array>
#include <span>
#include <vector>

#include "pg/planner/joins/key_edges.h"

namespace ufl::pg {

class Cover {
 public:
  Cover(const JoinShape& shape, std::span<const KeyEdge> edges, TableSet tables);

  // If the edges form no single tree: the tables to be joined last, and by which special join.
  struct Split {
    TableSet last = 0;
    int special = kNone;
  };
  [[nodiscard]] Split split() const { return split_; }

  // Otherwise, this. Conditions that no edge stands for keep PostgreSQL's selectivity.
  struct Tree {
    std::vector<estimate::JoinEdge> edges;
    size_t root = 0;
    double selectivity = 1;
    bool has_other_conditions = false;
  };
  [[nodiscard]] Tree TakeTree();

 private:
  void AddInnerEdges();
  [[nodiscard]] bool Attach(int special);
  [[nodiscard]] bool MayHangOn(size_t table, int special) const;
  void Add(const KeyEdge& edge, size_t left, estimate::JoinEdge::Kind kind, int special);
  [[nodiscard]] estimate::JoinEdge& EdgeOf(int special);
  void CloseClass(size_t equated);
  void Apply(const JoinShape::Condition& condition);
  void Apply(TableSet needs, double selectivity);

  const JoinShape& shape_;
  std::span<const KeyEdge> edges_;
  TableSet tables_;
  // The special joins that are done.
  std::vector<int> specials_;
  // For each table, the innermost of those that has it on the right, and the tables in its tree.
  std::array<int, kMostJoinedTables> zones_{};
  std::array<TableSet, kMostJoinedTables> trees_{};
  Split split_;
  Tree tree_;
  // In step with the tree's edges.
  std::vector<std::pair<const KeyEdge*, int>> used_;
};

}  // namespace ufl::pg
