#pragma once

// The running sums of one fold of one group. All that it points to lies in an arena.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/regress/row_block.h"

namespace ufl {

struct GroupSums {
  // Of two sparse terms, by their numbers in the group.
  [[nodiscard]] DoubleDouble& SparseProduct(uint32_t a, uint32_t b) const {
    return triangle[std::max(a, b)][std::min(a, b)];
  }

  // Each dense position, and each sparse term, against the dense row.
  RowView dense;
  RowView sparse;
  DoubleDouble** triangle;  // Its rows are made one by one, so that none is ever copied.
  uint32_t terms;           // The sparse terms that these have room for.
  int64_t rows_joined;
  int64_t rows_used;
  DoubleDouble log_weights;
  int64_t* input_rows;  // By input: its own rows that are in those used.

  // Only in a group's first fold, and only with group_by: its sparse terms, as numbered among those
  // of all groups, and its shifts.
  uint32_t met_count;
  uint32_t* met;
  std::optional<DoubleDouble>* shifts;
};

}  // namespace ufl
