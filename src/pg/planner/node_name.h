#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <nodes/plannodes.h>
}

namespace ufl::pg {

// A scan, an append or a join, in about the words of EXPLAIN: "Hash Left Join", "Index Scan using
// flights_pkey on flights f". May longjmp.
[[nodiscard]] const char* NameOfNode(const PlannedStmt* plan, const Plan* node);

}  // namespace ufl::pg
