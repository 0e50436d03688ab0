#pragma once

// Finds the tree of greatest mutual information, and writes it as a stream of numbers:
//
//   for each column that has or is a parent, parents first: its number + 1, its
//   parent's place in the stream + 1 (0 for a root), its bins, the cells in each bin, and the rows
//   in each pair of a parent's bin and its own; then 0.

#include <cstdint>
#include <vector>

#include "core/estimate/cells.h"

namespace ufl::estimate {

inline constexpr size_t kMostTreeBins = 32;
// The order of the code for the rows in a pair of bins.
inline constexpr int kTreeCountOrder = 3;

// From the first `rows` rows. It leaves out the weakest edges to stay within about `bytes`.
[[nodiscard]] std::vector<uint8_t> FitChowLiu(const CodedTable& table, size_t rows, size_t bytes);

}  // namespace ufl::estimate
