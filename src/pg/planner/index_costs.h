#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// These may longjmp.

// Makes the relation's indexes cost their paths with learned selectivities. A row count alone
// would change what EXPLAIN prints, and not the scan.
void UseLearnedIndexCosts(RelOptInfo* rel);
[[nodiscard]] bool UsesLearnedCosts(const IndexOptInfo* index);

// Runs create_index_paths, and returns every path of such an index that it costed, kept or not.
// The planner frees the parallel ones that it rejects, so there must be none if the list is used.
// Throws, unlike the others.
[[nodiscard]] List* CreateIndexPaths(PlannerInfo* root, RelOptInfo* rel);

// Bare clauses as RestrictInfos.
[[nodiscard]] List* AsRestrictions(PlannerInfo* root, List* clauses);

}  // namespace ufl::pg
