#include "core/regress/factorization.h"

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

// Four neighbours as one packet, in the order that costs the fewest shuffles.
Doubled<Lanes> LoadFour(const DoubleDouble* x) {
  return {Lanes{x[0].hi, x[2].hi, x[1].hi, x[3].hi}, Lanes{x[0].lo, x[2].lo, x[1].lo, x[3].lo}};
}

DoubleDouble Dot(std::span<const DoubleDouble> a, const DoubleDouble* b) {
  Doubled<Lanes> lanes;
  size_t i = 0;
  for (; i + kLanes <= a.size(); i += kLanes) {
    const Doubled<Lanes> product = LoadFour(&a[i]) * LoadFour(b + i);
    lanes.Accumulate(product.hi);
    lanes.lo += product.lo;
  }
  DoubleDouble sum;
  for (size_t lane = 0; i > 0 && lane < kLanes; ++lane) sum += {lanes.hi[lane], lanes.lo[lane]};
  for (; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

void SubtractScaled(std::span<const DoubleDouble> x, DoubleDouble factor,
                    DoubleDouble* __restrict from) {
  for (size_t i = 0; i < x.size(); ++i) from[i] -= x[i] * factor;
}

}  // namespace

Projection Factorization::Project(std::span<const DoubleDouble> products,
                                  DoubleDouble square) const {
  Poll();
  std::vector<DoubleDouble> solved(products.begin(), products.end());
  Projection column{solved, solved};
  Vectorized([&] {
    for (size_t i = 0; i < size(); ++i) {
      solved[i] -= Dot(Row(i), solved.data());
      column.coefficients[i] = column.multipliers[i] = solved[i] / pivots_[i];
    }
    column.residual = square - Dot(solved, column.multipliers.data());
    for (size_t i = size(); i-- > 0;) {
      SubtractScaled(Row(i), column.coefficients[i], column.coefficients.data());
    }
  });
  return column;
}

void Factorization::Append(const Projection& column) {
  const double residual = column.residual.hi;
  for (size_t i = 0; i < size(); ++i) {
    inverse_diagonal_[i] += column.coefficients[i].hi * (column.coefficients[i].hi / residual);
  }
  inverse_diagonal_.push_back(1 / residual);
  lower_.insert(lower_.end(), column.multipliers.begin(), column.multipliers.end());
  pivots_.push_back(column.residual);
}

Vector<double> Factorization::Root() const {
  Vector<double> root;
  root.reserve(lower_.size() + size());
  std::vector<double> scales;
  for (size_t i = 0; i < size(); ++i) {
    for (size_t j = 0; j < i; ++j) root.push_back(Row(i)[j].hi * scales[j]);
    root.push_back(scales.emplace_back(std::sqrt(pivots_[i].hi)));
  }
  return root;
}

}  // namespace ufl
