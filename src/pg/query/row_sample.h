#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/fact_counter.h"
#include "core/estimate/training.h"
#include "pg/query/column_sample.h"
#include "pg/query/heap_page.h"
#include "pg/query/specimen_values.h"

namespace ufl::pg {

struct RowSample {
  // It has no rows if none were found. It points into the next two.
  estimate::TrainingRows training;
  std::vector<ColumnSample> columns;
  std::vector<SpecimenValues> specimens;
  // The standard error of training.table_rows; 0 if every page was read.
  double table_rows_error = 0;
};

struct SampleDesign {
  // These pages stand for the table.
  BlockNumber first_page;
  BlockNumber end_page;
  // It takes at most so many rows, from so many pages.
  size_t rows;
  size_t pages;
  // A column with an array of more bytes keeps no elements.
  size_t widest_array = SIZE_MAX;
  // The most that a column keeps for specimens, of values that have no order or are too wide.
  size_t specimen_bytes = 0;
  // The numbers of the columns to take; all if it is null.
  const Bitmapset* columns = nullptr;
  bool reports_progress = false;
  // If there is one, it gets the facts of the jsonb columns.
  estimate::FactCounter* facts = nullptr;
};

// Draws from the rows of a heap table that `snapshot` sees. The same pages give the same rows.
// Throws.
[[nodiscard]] RowSample SampleRows(Relation relation, Snapshot snapshot,
                                   const SampleDesign& design);

// From rows that someone else drew at random. The design's pages play no part. Throws.
[[nodiscard]] RowSample TakeRows(Relation table, std::span<const HeapTuple> rows, double table_rows,
                                 const SampleDesign& design);

// Some rows of a table, or of one of its partitions, in the order of their places.
struct ChosenRows {
  Relation relation;
  std::vector<ItemPointerData> places;
};

// Reads rows that `snapshot` sees, as if they were the whole of `table`. Throws.
[[nodiscard]] RowSample ReadRows(Relation table, Snapshot snapshot,
                                 std::span<const ChosenRows> chosen);

}  // namespace ufl::pg
