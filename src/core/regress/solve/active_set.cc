#include "core/regress/solve/active_set.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"

namespace ufl {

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
  for (size_t k = position; k < size; ++k) {
    const std::span<double> a = upper_[k];
    const std::span<double> b = upper_[k + 1];
    const double length = std::hypot(a[k], b[k]);
    const double cosine = a[k] / length;
    const double sine = b[k] / length;
    for (size_t j = k; j < size; ++j) {
      const double first = a[j];
      a[j] = cosine * first + sine * b[j];
      b[j] = cosine * b[j] - sine * first;
    }
  }
  members_.erase(members_.begin() + static_cast<ptrdiff_t>(position));
}

void ActiveSet::SolveLower(std::span<double> x) const {
  for (size_t k = 0; k < x.size(); ++k) {
    x[k] *= 1 / upper_[k][k];
    AddScaled(upper_[k].subspan(k + 1, x.size() - k - 1), -x[k], x.data() + k + 1);
  }
}

void ActiveSet::Solve(std::span<double> x) const {
  SolveLower(x);
  for (size_t k = x.size(); k-- > 0;)
    x[k] = (x[k] - Dot(x.subspan(k + 1), upper_[k].data() + k + 1)) * (1 / upper_[k][k]);
}

}  // namespace ufl
