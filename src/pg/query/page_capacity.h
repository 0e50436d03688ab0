#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <access/htup_details.h>
#include <optimizer/plancat.h>
#include <utils/rel.h>
}

namespace ufl::pg {

// About the rows on a full page of a heap, which in a bloated one are far more than the `average`.
// May longjmp.
inline double RowsOnFullPage(Relation table, double average) {
  const size_t row = sizeof(ItemIdData) +
                     MAXALIGN(MAXALIGN(SizeofHeapTupleHeader) + get_rel_data_width(table, nullptr));
  const size_t fitting = RelationGetTargetPageUsage(table, HEAP_DEFAULT_FILLFACTOR) / row;
  return Max(average, static_cast<double>(Max(fitting, 1)));
}

}  // namespace ufl::pg
