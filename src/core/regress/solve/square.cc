#include "core/regress/solve/square.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/base/double_double.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

Lanes Load(const double* at) {
  Lanes lanes;
  std::memcpy(&lanes, at, sizeof lanes);
  return lanes;
}

}  // namespace

UFL_VECTORIZED double Dot(std::span<const double> a, const double* b) {
  Lanes lanes{};
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) lanes += Load(&a[i]) * Load(b + i);
  double sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  for (; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

UFL_VECTORIZED void AddScaled(std::span<const double> x, double factor, double* __restrict to) {
  for (size_t i = 0; i < x.size(); ++i) to[i] += factor * x[i];
}

// NaN wins, so that it is never taken for convergence.
double LargestMagnitude(std::span<const double> x) {
  double largest = 0;
  for (const double value : x) {
    if (std::isnan(value)) return value;
    largest = std::max(largest, std::abs(value));
  }
  return largest;
}

void Square::SubtractRows(std::span<const double> factors, size_t column,
                          std::span<double> from) const {
  Vectorized([=, cells = cells_.data() + column, stride = size_] {
    for (size_t start = 0; start < from.size(); start += kBlock) {
      std::array<Lanes, kBlock / kLanes> sums{};
      for (size_t k = 0; k < factors.size(); ++k) {
        for (size_t s = 0; s < sums.size(); ++s)
          sums[s] += factors[k] * Load(cells + k * stride + start + s * kLanes);
      }
      const auto block = std::bit_cast<std::array<double, kBlock>>(sums);
      for (size_t i = 0; i < std::min(kBlock, from.size() - start); ++i)
        from[start + i] -= block[i];
    }
  });
}

}  // namespace ufl
