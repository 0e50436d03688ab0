#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/regress/solve/quadratic.h"

namespace ufl {

// Some coefficients of a problem, and the Cholesky factor U'U of its Hessian among them, kept up
// as they come and go.
//
// A collinear member gets a tiny pivot. A step along it is then long, and the first coefficient
// that it takes to 0 leaves, which is how a lasso trades one such term for another.
class ActiveSet {
 public:
  explicit ActiveSet(const Quadratic& problem) : gram_(problem.gram()), upper_(problem.size()) {}

  void Reset(std::vector<size_t> members, double l2);
  void Add(size_t coefficient);
  void RemoveAt(size_t position);
  // Multiplies x, which has one number for each member, by the Hessian's inverse.
  void Solve(std::span<double> x) const;

  [[nodiscard]] const std::vector<size_t>& members() const { return members_; }
  [[nodiscard]] double l2() const { return l2_; }

 private:
  [[nodiscard]] double Pivot(size_t coefficient, double explained) const;
  void SolveLower(std::span<double> x) const;

  const Square& gram_;
  double l2_ = 0;
  std::vector<size_t> members_;
  Square upper_;
};

}  // namespace ufl
