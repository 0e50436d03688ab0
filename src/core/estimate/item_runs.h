#pragma once

// How the sample stores arrays. Its rows are sorted by their elements, the most frequent first, so
// rows that are alike lie together. Each element then keeps only the runs of rows that have it, and
// a row that repeats another costs almost nothing.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/bit_planes.h"
#include "core/estimate/cells.h"

namespace ufl::estimate {

// All of the table's rows, in that order.
[[nodiscard]] Vector<uint32_t> SortByItems(const CodedTable& table);

struct ItemRuns {
  std::vector<uint8_t> bytes;
  std::vector<uint32_t> ends;
};

// Of a sample that holds `rows`, in their order.
[[nodiscard]] ItemRuns WriteRuns(const CodedTable& table, std::span<const uint32_t> rows);
// One item's. Damaged bytes give other rows, but none past `rows`.
[[nodiscard]] RowBits ReadRuns(std::span<const uint8_t> bytes, size_t rows);

}  // namespace ufl::estimate
