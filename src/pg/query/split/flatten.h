#pragma once

// Views, CTEs and subqueries, merged into one level where that keeps their meaning. The planner
// does the same, but on the way to a plan, and leaves nothing that could be planned in pieces.
// Everything here may longjmp.

#include "pg/backend/server.h"

namespace ufl::pg {

// Why the query is more than a join with filters and expressions, as "it has a LIMIT"; else null.
[[nodiscard]] const char* WhyNotPlainJoin(const Query* query);

// For a plain join, which it changes. Afterwards no expression names a join's alias, and
// the planner takes it only once it is Rejoined().
[[nodiscard]] Query* Flatten(Query* query);

// SELECT * FROM (query) source.
[[nodiscard]] Query* Wrap(Query* query);

// Appends the subquery to the range table, and returns its index.
int AddSubquery(Query* query, Query* subquery, const char* name);

// Stands in a range table for an entry that is no longer used.
[[nodiscard]] RangeTblEntry* VacantEntry();

// The part of an entry that may refer to earlier ones; null if it is not LATERAL.
[[nodiscard]] Node** LateralPart(RangeTblEntry* entry);

}  // namespace ufl::pg
