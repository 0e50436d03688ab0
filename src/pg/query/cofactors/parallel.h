#pragma once

#include "core/regress/sum_cofactors.h"
#include "pg/query/cofactors/job.h"

namespace ufl::pg {

// Appends the groups of another process, without merging them.
void AddShare(Attempt share, Attempt& all);

// Sums with as many of the server's parallel workers as pay, perhaps none. Each process sums the
// join of its share of the root's pages, so only matrices cross between them. The result has the
// groups of all, yet to be merged.
//
// Each process reduces the other inputs for itself. That is why the root must dwarf them, and it
// spares the processes both waiting for the leader and sharing hash tables that can grow.
[[nodiscard]] Attempt SumWithWorkers(CofactorJob& job, Care care);

}  // namespace ufl::pg
