#pragma once

#include "pg/planner/joins/join_graph.h"

namespace ufl::pg {

// IS NULL and NOT EXISTS keep the rows in which an outer join has padded their column, and
// PostgreSQL's formula knows nothing of those. Returns about how many pass the special join that
// is done last among these tables. Throws.
[[nodiscard]] double PaddedRowsKept(JoinGraph& graph, TableSet tables, Cover::Split split);

}  // namespace ufl::pg
