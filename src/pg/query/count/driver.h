#pragma once

// The table that drives a query: each of the query's rows comes from exactly one of its rows, so a
// share of its pages gives that share of the count. A UNION ALL has one in each branch.

#include "pg/backend/server.h"

namespace ufl::pg {

// A copy of a plain join that reads its largest driving table through `sampling`, and has two more
// outputs: that table's tableoid and ctid. Null if no table drives it. May longjmp.
[[nodiscard]] Query* SampleDriver(const Query* query, TableSampleClause* sampling);

}  // namespace ufl::pg
