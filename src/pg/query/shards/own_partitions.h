#pragma once

// A query over only those partitions of a table that are not on shards. No filter could say that
// for every kind of partitioning, so the table's entry bears a mark, which its partitions inherit
// and the planner acts on.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// The table that is all of an input's FROM, if `whole` reads it nowhere else. Otherwise invalid.
// These may longjmp.
[[nodiscard]] Oid LoneTableOf(const Query* input, const Query* whole);
[[nodiscard]] Query* WithOwnPartitions(const Query* query, Oid table);

// For the planner to call on each relation that it looks up.
void LeaveOutMarkedShard(PlannerInfo* root, RelOptInfo* rel);

}  // namespace ufl::pg
