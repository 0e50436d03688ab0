#pragma once

#include <algorithm>
#include <cstddef>

namespace ufl {

// Where a cell of a symmetric matrix stands in its lower triangle, stored row after row.
[[nodiscard]] constexpr size_t TrianglePlace(size_t i, size_t j) {
  const size_t row = std::max(i, j);
  return row * (row + 1) / 2 + std::min(i, j);
}

}  // namespace ufl
