#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <access/htup.h>
}

namespace ufl::pg {

// About how many rows were inserted or updated since this row of pg_statistic was written, in all
// the tables that it describes. Infinite if their pages cannot be read. Throws.
[[nodiscard]] double RowsNewerThan(const HeapTupleData& statistics);

}  // namespace ufl::pg
