#pragma once

// Learned row counts for the scans of one query level. These may longjmp.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Sets the rows of every learned table and of the parents that append them. `built` is the one
// relation that already has its paths; they are built again.
void SetLearnedRows(PlannerInfo* root, RelOptInfo* built);

// A scan inside a nested loop returns the relation's rows, less those that fail the loop's clauses.
// The planner works that out from its own estimates; this does it from the learned rows.
void SetParameterizedRows(PlannerInfo* root, RelOptInfo* rel);

}  // namespace ufl::pg
