#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/double_double.h"
#include "core/base/memory.h"

namespace ufl {

// One more column, regressed on those of a Factorization.
struct Projection {
  std::vector<DoubleDouble> multipliers;   // Its row of L.
  std::vector<DoubleDouble> coefficients;  // Of the regression.
  DoubleDouble residual;                   // The sum of squares that the others leave of it.
};

// L D L' of a matrix of products, in double-double, built a column at a time so that the caller
// can judge each column by what remains of it.
class Factorization {
 public:
  // `products` are the column's with each column so far, and `square` with itself.
  [[nodiscard]] Projection Project(std::span<const DoubleDouble> products,
                                   DoubleDouble square) const;
  // Its residual must be positive.
  void Append(const Projection& column);

  [[nodiscard]] size_t size() const { return pivots_.size(); }
  // The diagonal of the matrix's inverse.
  [[nodiscard]] std::span<const double> inverse_diagonal() const { return inverse_diagonal_; }
  // The Cholesky factor L sqrt(D), row after row up to the diagonal.
  [[nodiscard]] Vector<double> Root() const;

 private:
  [[nodiscard]] std::span<const DoubleDouble> Row(size_t i) const {
    return std::span(lower_).subspan(i * (i - 1) / 2, i);
  }

  Vector<DoubleDouble> lower_;  // Below the diagonal, row after row.
  std::vector<DoubleDouble> pivots_;
  std::vector<double> inverse_diagonal_;
};

}  // namespace ufl
