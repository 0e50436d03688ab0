#pragma once

// What the planner made of a query whose driving table is sampled.

#include <optional>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

struct DrivenScans {
  // The oids of the tables and partitions that were not pruned.
  List* tables = NIL;
  // About the most rows of the query that one page can give.
  double rows_per_page = 0;
};

// Nothing if one of them is no local heap, or if a few of their rows could join so many others that
// a sample would miss much of the count. `method` is the sampling method's handler. May longjmp.
[[nodiscard]] std::optional<DrivenScans> FindDrivenScans(PlannerInfo* root, Oid method);

}  // namespace ufl::pg
