#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <access/htup.h>
}

namespace ufl::pg {

// About how many rows were inserted or updated since this row of pg_statistic was written, in all
// the tables that it describes. Infinite if their pages cannot be read, or prove that more than
// `most_alike` rows have one value. Throws.
[[nodiscard]] double RowsNewerThan(const HeapTupleData& statistics, size_t most_alike);

}  // namespace ufl::pg
