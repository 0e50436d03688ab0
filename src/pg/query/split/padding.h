#pragma once

// From version 16, a column in a query lists the outer joins below it that may have padded it, and
// the planner trusts the list. It differs from place to place, which makes equal expressions
// unequal, and it goes wrong when they move. So it is erased while a query is taken apart, and
// worked out again for each query that is put together. These may longjmp.

#include "pg/backend/server.h"

namespace ufl::pg {

void ErasePadding(Query* query);

// A copy of a plain join that the planner can take.
[[nodiscard]] Query* Rejoined(const Query* query);

}  // namespace ufl::pg
