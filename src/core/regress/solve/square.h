#pragma once

// The arithmetic of the iterative solvers, in plain doubles. A path calls it a thousand times on
// small matrices, so it is written for rows that are only a few packets long.

#include <cstddef>
#include <span>

#include "core/base/memory.h"

namespace ufl {

[[nodiscard]] double Dot(std::span<const double> a, const double* b);
// to += factor * x
void AddScaled(std::span<const double> x, double factor, double* to);
[[nodiscard]] double LargestMagnitude(std::span<const double> x);

class Square {
 public:
  explicit Square(size_t size) : size_(size), cells_(size * size + kBlock) {}

  [[nodiscard]] std::span<double> operator[](size_t row) { return {&cells_[row * size_], size_}; }
  [[nodiscard]] std::span<const double> operator[](size_t row) const {
    return {&cells_[row * size_], size_};
  }

  // Takes factors[k] times row k, from this column on, off `from`.
  void SubtractRows(std::span<const double> factors, size_t column, std::span<double> from) const;

 private:
  static constexpr size_t kBlock = 16;  // Columns at a time, which may overhang a row's end.

  size_t size_;
  Vector<double> cells_;
};

}  // namespace ufl
