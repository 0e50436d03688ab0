#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Makes the relation's indexes cost their paths with learned selectivities. A row count alone
// would change what EXPLAIN prints, and not the scan. May longjmp.
void UseLearnedIndexCosts(RelOptInfo* rel);

}  // namespace ufl::pg
