#pragma once

// Reduces a column to cells.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/memory.h"
#include "core/estimate/training.h"

namespace ufl::estimate {

// What stored::Column holds, and the cell of each training row, the rows in random order.
struct CodedColumn {
  [[nodiscard]] size_t StoredBytes() const;

  std::vector<uint32_t> row_ends;
  std::vector<float> distinct;
  std::vector<uint32_t> value_ends;
  std::string values;
  Vector<uint16_t> cells;
};

// Cuts a sequence into at most `limit` runs (at least 3) of like weight, and returns their ends.
// An item as heavy as a run stands alone, and so do the first `alone` items (at most 2).
[[nodiscard]] std::vector<uint32_t> EqualDepthRuns(std::span<const uint32_t> weights, size_t limit,
                                                   size_t alone);

// The columns share about `bytes`; what a column of few values leaves goes to the others.
[[nodiscard]] std::vector<CodedColumn> CodeColumns(const TrainingRows& training, size_t bytes);

}  // namespace ufl::estimate
