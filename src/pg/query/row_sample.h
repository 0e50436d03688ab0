#pragma once

#include <cstddef>
#include <vector>

#include "core/estimate/training.h"
#include "pg/query/column_sample.h"
#include "pg/query/heap_page.h"

namespace ufl::pg {

struct RowSample {
  // It has no rows if none were found. It points into `columns`.
  estimate::TrainingRows training;
  std::vector<ColumnSample> columns;
  // The standard error of training.table_rows; 0 if every page was read.
  double table_rows_error = 0;
};

// Draws up to `wanted` of the rows that `snapshot` sees in the first `pages` pages of a heap
// table. The same pages give the same rows. Throws.
[[nodiscard]] RowSample SampleRows(Relation relation, BlockNumber pages, Snapshot snapshot,
                                   size_t wanted);

}  // namespace ufl::pg
