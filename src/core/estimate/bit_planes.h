#pragma once

// A column of small codes stored bit by bit: plane `b` holds bit `b` of every row. A row costs as
// many bits as the codes need, and a comparison decides 256 rows with each instruction.

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/memory.h"
#include "core/estimate/lanes.h"
#include "core/estimate/value_set.h"

namespace ufl::estimate {

// A bit for each row, in whole vectors.
using RowBits = std::vector<uint64_t>;
inline constexpr size_t kRowsPerVector = sizeof(Words) * 8;

[[nodiscard]] constexpr size_t WordsFor(size_t rows) { return RoundUp(rows, kRowsPerVector) / 64; }
[[nodiscard]] RowBits FirstRows(size_t rows);
[[nodiscard]] size_t CountRows(const RowBits& rows);
// The rows that both have.
[[nodiscard]] size_t CountShared(const RowBits& a, const RowBits& b);
// Each changes `rows`, which is as long as `other`.
void Intersect(RowBits& rows, const RowBits& other);
void Subtract(RowBits& rows, const RowBits& other);
void Unite(RowBits& rows, const RowBits& other);
inline void SetRow(RowBits& rows, size_t row) { rows[row / 64] |= uint64_t{1} << (row % 64); }

// The cells that a column's rows can have. A row's code is its cell less `first`.
struct CellRange {
  [[nodiscard]] static CellRange Of(bool has_nulls, uint32_t cells) {
    return {has_nulls ? 0U : 1U, cells};
  }
  [[nodiscard]] int Bits() const;

  uint32_t first;
  uint32_t end;
};

[[nodiscard]] Vector<uint64_t> ToPlanes(std::span<const uint16_t> cells, CellRange range);

// Clears the rows whose cell is not in `cells`, a set of whole cells.
void KeepRows(std::span<const uint64_t> planes, CellRange range, const ValueSet& cells,
              RowBits& rows);

}  // namespace ufl::estimate
