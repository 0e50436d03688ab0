#pragma once

// Learned row counts for joins. These may longjmp.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Called as each pair of inputs has added its paths to a join. It acts at the first.
void SetLearnedJoinRows(PlannerInfo* root, RelOptInfo* join, const JoinPathExtraData& extra);

// A scan inside a nested loop finds as many rows as the outer table's keys have, which is not the
// average if they are skewed. This sets the rows and the costs of a table's paths for that.
void SetLearnedLoopRows(PlannerInfo* root, RelOptInfo* rel);

// The planner expects that of a list of paths.
void SortByCost(List* paths);

}  // namespace ufl::pg
