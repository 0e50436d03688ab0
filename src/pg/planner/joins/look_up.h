#pragma once

#include "pg/planner/joins/join_shape.h"

namespace ufl::pg {

// Whether unique indexes leave one row of each table: one is looked up by its key, and the others
// by columns of those before. No synopsis can add to that. Throws.
[[nodiscard]] bool IsChainOfLookUps(const JoinShape& shape);

}  // namespace ufl::pg
