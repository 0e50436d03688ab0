#pragma once

// Reduces a column to cells.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/memory.h"
#include "core/estimate/column.h"
#include "core/estimate/training.h"

namespace ufl::estimate {

// What stored::Column holds, and the cell of each training row, the rows in random order.
struct CodedColumn {
  [[nodiscard]] size_t StoredBytes() const;
  [[nodiscard]] Column View() const { return {row_ends, distinct, value_ends, values}; }

  std::vector<uint32_t> row_ends;
  std::vector<float> distinct;
  std::vector<uint32_t> value_ends;
  std::string values;
  Vector<uint16_t> cells;
};

// What stored::Array holds. Each cell of `elements` is one element, and an item of the table.
struct CodedArray {
  uint32_t column = 0;
  float rare_share = 0;
  CodedColumn elements;
};

// The training rows in random order. To the members, each item is one more column after the
// table's own, with the cells kAbsent and kPresent.
struct CodedTable {
  [[nodiscard]] size_t width() const { return columns.size() + items.size(); }
  [[nodiscard]] uint32_t CellOf(size_t column, uint32_t row) const;

  size_t rows = 0;
  std::vector<CodedColumn> columns;
  std::vector<CodedArray> arrays;
  // For each item, the rows that have it, in order.
  std::vector<Vector<uint32_t>> items;
  // Where each row stands among the training rows.
  Vector<uint32_t> origins;
};

// Cuts a sequence into at most `limit` runs (at least 3) of like weight, and returns their ends.
// An item as heavy as a run stands alone, and so do the first `alone` items (at most 2).
[[nodiscard]] std::vector<uint32_t> EqualDepthRuns(std::span<const uint32_t> weights, size_t limit,
                                                   size_t alone);

// Of a table, by Haas and Stokes' estimator, given how often a sample had each of its values.
[[nodiscard]] double DistinctValues(std::span<const uint32_t> counts, double sampled_share);

// The columns and arrays share about `bytes`; what one of few values leaves goes to the others.
// Up to half of a column's cells go to setting the values of the first `notable_rows` apart.
[[nodiscard]] CodedTable CodeTable(const TrainingRows& training, size_t bytes,
                                   std::span<const uint32_t> notable_rows);

}  // namespace ufl::estimate
