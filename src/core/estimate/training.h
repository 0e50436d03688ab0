#pragma once

// The rows that a model learns from.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/memory.h"

namespace ufl::estimate {

struct RankedColumn {
  // The distinct values in order. The first stands for NULL, whether or not a row has it.
  Vector<std::string_view> values;
  // For each row, a position in `values`.
  Vector<uint32_t> ranks;
  // Whether `values` tells only NULL from the rest.
  bool opaque = false;
  // If so, the values of the first rows by ShuffledRows. One that was too wide is nothing.
  Vector<std::optional<std::string_view>> specimens;
};

inline constexpr size_t kMostSpecimens = 16'384;

// The random order in which a model takes so many rows.
[[nodiscard]] Vector<uint32_t> ShuffledRows(uint32_t rows);

// The elements of an array column. Among the columns it stands too, for its NULLs.
struct RankedArray {
  uint32_t column = 0;
  // With a rank for each element of each row.
  RankedColumn elements;
  // Where each row's elements end.
  Vector<uint32_t> row_ends;
};

// A uniform sample of a table, or all of it, with at least one row.
struct TrainingRows {
  uint32_t rows = 0;
  double table_rows = 0;
  // Rows that lie together resemble each other, so a sample of some pages counts as those pages.
  uint32_t independent_draws = 0;
  std::vector<RankedColumn> columns;
  std::vector<RankedArray> arrays;
};

}  // namespace ufl::estimate
