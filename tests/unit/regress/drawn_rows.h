#pragma once

#include <numeric>
#include <random>

#include "core/regress/design.h"
#include "summed.h"

namespace ufl {

// A label and features that share a factor. With `aliased`, some features are sums of others and
// some are categorical.
inline CofactorMatrix DrawMatrix(unsigned seed, size_t rows, size_t features, bool aliased) {
  std::mt19937 random(seed);
  const auto draw = [&] { return static_cast<double>(random() % 2001) - 1000; };
  std::vector<std::vector<double>> columns(features + 1, std::vector<double>(rows));
  std::vector<bool> is_level(columns.size());
  for (size_t r = 0; r < rows; ++r) {
    const double shared = draw();
    for (size_t c = 1; c <= features; ++c) {
      double& x = columns[c][r] = 2 * shared + draw();
      if (aliased && c % 4 == 3) x = columns[c - 1][r] + columns[c - 2][r];
      is_level[c] = aliased && c % 4 == 0;
      if (is_level[c]) x = static_cast<double>(1 + random() % 3);
      columns[0][r] += (c % 3 == 0 ? x : 0) + draw();
    }
  }
  return OneTable(columns, is_level).SumWithCare();
}

inline Design AllFeatures(const CofactorMatrix& matrix) {
  Design design{.features = std::vector<size_t>(matrix.features.size() - 1)};
  std::iota(design.features.begin(), design.features.end(), 1);
  return design;
}

}  // namespace ufl
