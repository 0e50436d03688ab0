#pragma once

// Learned row counts for the scans of one query level. These may longjmp.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Whether a unique index already tells the planner that there is at most one row. Such queries are
// the most frequent and the cheapest, so they don't even look for a model.
[[nodiscard]] bool IsKeyLookUp(PlannerInfo* root, RelOptInfo* rel);

// Sets the rows of every learned table and of the parents that append them. Returns whether that
// includes `built`, the one relation that already has its paths.
[[nodiscard]] bool SetLearnedRows(PlannerInfo* root, const RelOptInfo* built);

// Builds a relation's paths again if they were built before that, or if they may combine bitmaps.
void SetLearnedPaths(PlannerInfo* root, RelOptInfo* rel, bool are_stale);

// A scan inside a nested loop returns the relation's rows, less those that fail the loop's clauses.
// The planner works that out from its own estimates; this does it from the learned rows.
void SetParameterizedRows(PlannerInfo* root, RelOptInfo* rel);

}  // namespace ufl::pg
