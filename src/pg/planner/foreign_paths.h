#pragma once

// Learned rows for a table of postgres_fdw. The wrapper costs its scans, joins and aggregates from
// figures that it keeps to itself, so it is made to size the table again. What it pushes down stays
// its own choice. Everything here may longjmp.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// False for other wrappers, and under use_remote_estimate, where the shard's own models count.
[[nodiscard]] bool TakesLearnedRows(PlannerInfo* root, const RelOptInfo* foreign);

// After its `rows` and `tuples` were set.
void ResizeForeignTable(PlannerInfo* root, RelOptInfo* foreign);
void RebuildForeignPaths(PlannerInfo* root, RelOptInfo* foreign);

}  // namespace ufl::pg
