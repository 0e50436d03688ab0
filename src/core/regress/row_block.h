#pragma once

// The arithmetic that every row of every input goes through.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/double_double.h"
#include "core/base/memory.h"

namespace ufl {

// Rows of numbers in double-double: each row's high parts, then its low parts. Working in double
// touches only the former. A packet may start at any column, and then overhang the row's end.
struct RowView {
  double* data;
  size_t width;  // A multiple of kLanes.

  [[nodiscard]] double* Row(size_t row) const { return data + row * 2 * width; }
  [[nodiscard]] RowView From(size_t row) const { return {Row(row), width}; }

  template <class Scalar>
  [[nodiscard]] Scalar At(size_t row, size_t column) const {
    const double* high = Row(row) + column;
    if constexpr (kIsDoubled<Scalar>) {
      return {*high, high[width]};
    } else {
      return *high;
    }
  }

  template <class Scalar>
  [[nodiscard]] Packet<Scalar> Load(size_t row, size_t column) const {
    const double* high = Row(row) + column;
    if constexpr (kIsDoubled<Scalar>) {
      return {*Unaligned(high), *Unaligned(high + width)};
    } else {
      return *Unaligned(high);
    }
  }

  void Store(size_t row, size_t column, double x) const { Row(row)[column] = x; }
  void Store(size_t row, size_t column, Lanes x) const { *Unaligned(Row(row) + column) = x; }
  template <class T>
  void Store(size_t row, size_t column, Doubled<T> x) const {
    Store(row, column, x.hi);
    Store(row, column + width, x.lo);
  }

  // Adds a packet of either precision, and loses nothing of it however long the sum grows.
  template <class T>
  void Accumulate(size_t row, size_t column, T x) const {
    Doubled<Lanes> sum = Load<DoubleDouble>(row, column);
    sum.Accumulate(x);
    Store(row, column, sum);
  }

 private:
  // Unlike memcpy, these accesses tell the compiler that only doubles change.
  using LooseLanes __attribute__((aligned(alignof(double)))) = Lanes;
  static LooseLanes* Unaligned(const double* at) {
    return reinterpret_cast<LooseLanes*>(const_cast<double*>(at));
  }
};

// Owns the rows of a RowView. They start at zero.
class RowBlock {
 public:
  RowBlock() = default;
  RowBlock(size_t rows, size_t columns) : width_((columns + kLanes - 1) / kLanes * kLanes) {
    Reserve(rows);
  }

  // Makes sure that there are this many rows.
  void Reserve(size_t rows) {
    rows_ = std::max(rows_, rows);
    data_.resize(rows_ * 2 * width_ + kLanes);
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] RowView view() const { return {const_cast<double*>(data_.data()), width_}; }
  // The value of a sum.
  [[nodiscard]] DoubleDouble Sum(size_t row, size_t column) const {
    return view().At<DoubleDouble>(row, column).Normalized();
  }

 private:
  size_t rows_ = 0;
  size_t width_ = 0;
  Vector<double> data_;
};

template <class Scalar>
struct RowKernels {
  // Copies `count` columns of the row keys[r] of `from` into row r of `to`. It overwrites up to
  // kLanes - 1 columns more, so leave room for those, and fill rows from left to right.
  static void Gather(RowView from, size_t from_column, std::span<const uint32_t> keys, size_t count,
                     RowView to, size_t to_column);

  // Adds weights[r] times the start of row r to the row keys[r] of `sums`.
  static void Scatter(RowView rows, const Scalar* weights, std::span<const uint32_t> keys,
                      RowView sums);

  // A weighted rank-k update: adds the products of each column i from `first` up to `end` with
  // the columns up to i to row i of `sums`. Cells right of the diagonal are left meaningless.
  static void AddProducts(RowView rows, std::span<const Scalar> weights, size_t first, size_t end,
                          RowView sums);

  // Divides each row of sums by its column 0, the weight, which stays as it is.
  static void ToMeans(const RowBlock& sums);
};

extern template struct RowKernels<double>;
extern template struct RowKernels<DoubleDouble>;

}  // namespace ufl
