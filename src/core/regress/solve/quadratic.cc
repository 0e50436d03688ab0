#include "core/regress/solve/quadratic.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"

namespace ufl {

Quadratic::Quadratic(const Basis& basis, const CofactorMatrix& matrix,
                     std::span<const size_t> terms, size_t label)
    : terms_(terms.begin(), terms.end()),
      label_(label),
      gram_(terms.size()),
      target_(terms.size()) {
  const double weight = matrix.TotalWeight().hi;
  const Basis centred(matrix, true);
  for (const size_t term : terms) {
    // Without an intercept, least squares may hold one constant term.
    const Basis& about = centred.IsConstant(term) ? basis : centred;
    scales_.push_back(std::sqrt(about.Product(term, term).hi / weight));
  }
  Fill([&](size_t a, size_t b) { return basis.Product(a, b).hi / weight; });
}

void Quadratic::Fill(FunctionRef<double(size_t, size_t)> product) {
  for (size_t i = 0; i < size(); ++i) {
    Poll();
    for (size_t j = 0; j <= i; ++j)
      gram_[i][j] = gram_[j][i] = product(terms_[i], terms_[j]) / scales_[i] / scales_[j];
    target_[i] = product(terms_[i], label_) / scales_[i];
  }
  label_scale_ = std::sqrt(std::max(product(label_, label_), 0.0));
}

Quadratic Quadratic::Over(FunctionRef<double(size_t, size_t)> product) const {
  Quadratic other = *this;
  other.Fill(product);
  return other;
}

void Quadratic::Descent(std::span<const double> b, double l2, std::span<double> descent) const {
  Poll();
  for (size_t i = 0; i < size(); ++i) descent[i] = target_[i] - l2 * b[i];
  gram_.SubtractRows(b, 0, descent);
}

double Quadratic::GradientScale(std::span<const double> b) const {
  double scale = label_scale_;
  for (size_t i = 0; i < size(); ++i) scale += std::abs(b[i]) * gram_[i][i];
  return scale;
}

double Quadratic::MeanSquaredError(std::span<const double> b) const {
  std::vector<double> descent(size());
  Descent(b, 0, descent);
  return std::max(label_scale_ * label_scale_ - Dot(b, target_.data()) - Dot(b, descent.data()),
                  0.0);
}

std::vector<DoubleDouble> Quadratic::Unscale(std::span<const double> b) const {
  std::vector<DoubleDouble> estimates(size());
  for (size_t i = 0; i < size(); ++i) estimates[i] = {b[i] / scales_[i]};
  return estimates;
}

}  // namespace ufl
