#pragma once

// From the nodes of a finished plan back to the planner's relations. Everything here may longjmp.

#include "pg/planner/recording.h"

namespace ufl::pg {

struct PlannedRelation {
  PlannerInfo* root = nullptr;
  // Null if it was not found.
  RelOptInfo* rel = nullptr;
  // Inside a nested loop, the outer relations whose values it is given.
  ParamPathInfo* loop = nullptr;

  // In one loop, and in all processes together.
  [[nodiscard]] double rows() const { return loop != nullptr ? loop->ppi_rows : rel->rows; }
};

[[nodiscard]] bool IsJoin(const Plan* node);
// The entries of the plan's range table that a scan or an append stands for; none for other nodes.
[[nodiscard]] Relids ScannedBy(const Plan* node);

// The relation whose rows a scan, an append or a join returns.
[[nodiscard]] PlannedRelation RelationOf(const PlanWithState& planned, const Plan* node);

// The same relation in another planning of the same query.
[[nodiscard]] PlannedRelation Counterpart(const PlanWithState& planned,
                                          const PlannedRelation& relation,
                                          const PlanWithState& other);

// Null if the hooks said nothing of it.
[[nodiscard]] const Provenance* ProvenanceOf(const PlanWithState& planned,
                                             const PlannedRelation& relation);

}  // namespace ufl::pg
