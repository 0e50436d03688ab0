#include "core/regress/solve/active_set.h"

#include <Eigen/Core>
#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"

namespace ufl {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The first rows and columns of a square.
auto Corner(const Square& square, size_t size) {
  const std::span<const double> first_row = square[0];
  return Eigen::Map<RowMajor, 0, Eigen::OuterStride<>>(
      const_cast<double*>(first_row.data()), size, size, Eigen::OuterStride<>(first_row.size()));
}

}  // namespace

double ActiveSet::Pivot(size_t coefficient, double explained) const {
  constexpr double kLeastShare = 1e-14;
  const double own = gram_[coefficient][coefficient] + l2_;
  return std::sqrt(std::max(own - explained, kLeastShare * own));
}

void ActiveSet::Reset(std::vector<size_t> members, double l2) {
  members_ = std::move(members);
  l2_ = l2;
  const size_t size = members_.size();
  std::vector<double> above(size);
  for (size_t i = 0; i < size; ++i) {
    Poll();
    const std::span<double> row = upper_[i].subspan(i, size - i);
    const std::span<const double> products = gram_[members_[i]];
    for (size_t k = 0; k < i; ++k) above[k] = upper_[k][i];
    row[0] = 0;
    for (size_t j = 1; j < row.size(); ++j) row[j] = products[members_[i + j]];
    upper_.SubtractRows(std::span(above).first(i), i, row);
    row[0] = Pivot(members_[i], -row[0]);
    const double inverse = 1 / row[0];
    for (double& cell : row.subspan(1)) cell *= inverse;
  }
}

void ActiveSet::Add(size_t coefficient) {
  const size_t last = members_.size();
  std::vector<double> column(last);
  for (size_t k = 0; k < last; ++k) column[k] = gram_[coefficient][members_[k]];
  SolveLower(column);
  for (size_t k = 0; k < last; ++k) upper_[k][last] = column[k];
  upper_[last][last] = Pivot(coefficient, Dot(column, column.data()));
  members_.push_back(coefficient);
}

// Without the column, each later row has one cell below the diagonal, which a rotation clears.
void ActiveSet::RemoveAt(size_t position) {
  const size_t size = members_.size() - 1;
  for (size_t k = 0; k <= size; ++k)
    std::shift_left(&upper_[k][position], upper_[k].data() + size + 1, 1);
  auto factor = Corner(upper_, size + 1);
  for (size_t k = position; k < size; ++k) {
    Eigen::JacobiRotation<double> rotation;
    rotation.makeGivens(factor(k, k), factor(k + 1, k));
    factor.middleCols(k, size - k).applyOnTheLeft(k, k + 1, rotation.adjoint());
  }
  members_.erase(members_.begin() + static_cast<ptrdiff_t>(position));
}

void ActiveSet::SolveLower(std::span<double> x) const {
  Eigen::Map<Eigen::VectorXd> solution(x.data(), x.size());
  Corner(upper_, x.size()).transpose().triangularView<Eigen::Lower>().solveInPlace(solution);
}

void ActiveSet::Solve(std::span<double> x) const {
  SolveLower(x);
  Eigen::Map<Eigen::VectorXd> solution(x.data(), x.size());
  Corner(upper_, x.size()).triangularView<Eigen::Upper>().solveInPlace(solution);
}

}  // namespace ufl
