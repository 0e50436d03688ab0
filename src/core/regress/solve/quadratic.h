#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/regress/basis.h"
#include "core/regress/model.h"
#include "core/regress/solve/square.h"

namespace ufl {

// Half a regression's mean squared error, as b'Gb / 2 - c'b and a constant. The terms are scaled
// to a deviation of 1, which is what a penalty applies to and what iterations need.
class Quadratic {
 public:
  // Products are the basis's. No term may be constant.
  Quadratic(const Basis& basis, const CofactorMatrix& matrix, std::span<const size_t> terms,
            size_t label);

  [[nodiscard]] size_t size() const { return scales_.size(); }
  [[nodiscard]] const Square& gram() const { return gram_; }
  [[nodiscard]] std::span<const double> target() const { return target_; }
  [[nodiscard]] double scale(size_t i) const { return scales_[i]; }
  [[nodiscard]] double label_scale() const { return label_scale_; }

  // Minus the gradient of the error and of the squared part of the penalty.
  void Descent(std::span<const double> b, double l2, std::span<double> descent) const;
  // A gradient is as good as 0 below `tolerance` times this.
  [[nodiscard]] double GradientScale(std::span<const double> b) const;
  [[nodiscard]] double MeanSquaredError(std::span<const double> b) const;
  [[nodiscard]] std::vector<DoubleDouble> Unscale(std::span<const double> b) const;

  // The same terms and scales over other rows. `product` gives those rows' mean products.
  [[nodiscard]] Quadratic Over(FunctionRef<double(size_t, size_t)> product) const;

 private:
  void Fill(FunctionRef<double(size_t, size_t)> product);

  std::vector<size_t> terms_;
  size_t label_;
  std::vector<double> scales_;
  Square gram_;
  std::vector<double> target_;
  double label_scale_ = 0;
};

// The nearest point to 0 within `reach` of x.
[[nodiscard]] inline double Shrink(double x, double reach) {
  return x > reach ? x - reach : x < -reach ? x + reach : 0;
}

// How steeply the penalized error falls along one coefficient, and in which direction.
[[nodiscard]] inline double Slope(double b, double descent, double l1) {
  return b > 0 ? descent - l1 : b < 0 ? descent + l1 : Shrink(descent, l1);
}

}  // namespace ufl
