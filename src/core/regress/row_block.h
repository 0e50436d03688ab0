#pragma once

// The arithmetic that every row of every input goes through.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>

#include "core/base/array.h"
#include "core/base/double_double.h"

namespace ufl {

// Rows of numbers in double-double, as a plane of high parts and a plane of low parts. Working in
// double touches only one. A packet may start at any column, and then overhang the row's end.
struct RowView {
  double* high;
  double* low;
  size_t width;  // A multiple of kLanes.
  size_t stride = width;

  [[nodiscard]] RowView From(size_t row) const {
    return {high + row * stride, low + row * stride, width, stride};
  }
  [[nodiscard]] RowView EveryNth(size_t n) const { return {high, low, width, n * stride}; }

  template <class Scalar>
  [[nodiscard]] Scalar At(size_t row, size_t column) const {
    const size_t at = row * stride + column;
    if constexpr (kIsDoubled<Scalar>) {
      return {high[at], low[at]};
    } else {
      return high[at];
    }
  }

  template <class Scalar>
  [[nodiscard]] Packet<Scalar> Load(size_t row, size_t column) const {
    if constexpr (kIsDoubled<Scalar>) {
      return {*Unaligned(high, row, column), *Unaligned(low, row, column)};
    } else {
      return *Unaligned(high, row, column);
    }
  }

  void Store(size_t row, size_t column, double x) const { high[row * stride + column] = x; }
  void Store(size_t row, size_t column, Lanes x) const { *Unaligned(high, row, column) = x; }
  template <class T>
  void Store(size_t row, size_t column, Doubled<T> x) const {
    Store(row, column, x.hi);
    RowView{low, nullptr, width, stride}.Store(row, column, x.lo);
  }

  // Adds in plain double, to the low part. Normalize() must come every so often.
  void AddRoughly(size_t row, size_t column, Lanes x) const { *Unaligned(low, row, column) += x; }
  void Normalize(size_t row, size_t column) const {
    Store(row, column, Load<DoubleDouble>(row, column).Normalized());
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
  [[nodiscard]] LooseLanes* Unaligned(double* plane, size_t row, size_t column) const {
    return reinterpret_cast<LooseLanes*>(plane + row * stride + column);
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
    high_.GrowTo(rows_ * width_ + kLanes);
    low_.GrowTo(high_.size());
  }

  // Before the first Scatter, which would meet every page at once. In double that writes low parts.
  void TouchPages(bool high_too) const {
    ufl::TouchPages(low_.data(), low_.size() * sizeof(double));
    if (high_too) ufl::TouchPages(high_.data(), high_.size() * sizeof(double));
  }

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] RowView view() const { return {high_.data(), low_.data(), width_}; }
  // The value of a sum.
  [[nodiscard]] DoubleDouble Sum(size_t row, size_t column) const {
    return view().At<DoubleDouble>(row, column).Normalized();
  }

 private:
  size_t rows_ = 0;
  size_t width_ = 0;
  Array<double> high_;
  Array<double> low_;
};

// Seeded alike in every pass, so that the same rows give the same sums.
class Dice {
 public:
  // From 1 to 64.
  size_t Roll() { return 1 + engine_() % 64; }

  size_t rows_to_skip = 0;

 private:
  std::minstd_rand engine_;  // NOLINT(cert-msc32-c, cert-msc51-cpp)
};

template <class Scalar>
struct RowKernels {
  // Copies `count` columns of the row keys[r] of `from` into row r of `to`. It overwrites at least
  // kLanes columns, so leave room for those, and fill rows from left to right.
  static void Gather(RowView from, size_t from_column, std::span<const uint32_t> keys, size_t count,
                     RowView to, size_t to_column);

  // The same from rows of sums, each times factors[r].
  static void GatherScaled(RowView from, size_t from_column, std::span<const uint32_t> keys,
                           const Scalar* factors, size_t count, RowView to, size_t to_column);

  // Adds weights[r] times the start of row r to the row keys[r] of `sums`. In double, it normalizes
  // the sums of one row in about 32, drawn by `dice`: however often a key comes, its stretches of
  // plain addition stay short, and most rows touch half the memory. A key that comes only a few
  // times is passed over, so its high parts may never be touched at all.
  static void Scatter(RowView rows, const Scalar* weights, std::span<const uint32_t> keys,
                      RowView sums, Dice& dice);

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
