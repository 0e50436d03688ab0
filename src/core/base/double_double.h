#pragma once

// Numbers of about 31 digits, each the unevaluated sum of two doubles (Dekker, 1971). Written once
// for scalars and for vectors of four. The build must not contract a * b + c.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ufl {

constexpr size_t kLanes = 4;
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));

inline double Fma(double a, double b, double c) { return std::fma(a, b, c); }

inline Lanes Fma(Lanes a, Lanes b, Lanes c) {
  Lanes result;
  // Left as a loop, this always becomes one instruction; unrolled, it often stays four.
#pragma GCC unroll 1
  for (size_t i = 0; i < kLanes; ++i) result[i] = std::fma(a[i], b[i], c[i]);
  return result;
}

template <class T>
struct Doubled {
  T hi{};
  T lo{};

  // a + b with no rounding.
  static Doubled Sum(T a, T b) {
    const T sum = a + b;
    const T from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
  }

  // a * b with no rounding.
  static Doubled Product(T a, T b) {
    const T product = a * b;
    return {product, Fma(a, b, -product)};
  }

  // For long sums: rounding errors gather in `lo`, which may outgrow its place until Normalized().
  void Accumulate(T x) {
    const Doubled sum = Sum(hi, x);
    hi = sum.hi;
    lo += sum.lo;
  }
  void Accumulate(Doubled x) { *this += x; }
  [[nodiscard]] Doubled Normalized() const { return Sum(hi, lo); }

  // The error of a sum is relative to its operands, which is all that sums of products need.
  friend Doubled operator+(Doubled a, Doubled b) {
    const Doubled sum = Sum(a.hi, b.hi);
    return Ordered(sum.hi, sum.lo + (a.lo + b.lo));
  }
  friend Doubled operator-(Doubled a) { return {-a.hi, -a.lo}; }
  friend Doubled operator-(Doubled a, Doubled b) { return a + -b; }
  friend Doubled operator*(Doubled a, Doubled b) {
    const Doubled product = Product(a.hi, b.hi);
    return Ordered(product.hi, Fma(a.hi, b.lo, Fma(a.lo, b.hi, product.lo)));
  }
  friend Doubled operator/(Doubled a, Doubled b) {
    const T first = a.hi / b.hi;
    return Ordered(first, (a - b * Doubled{first}).hi / b.hi);
  }
  Doubled& operator+=(Doubled x) { return *this = *this + x; }
  Doubled& operator-=(Doubled x) { return *this = *this - x; }
  friend bool operator==(const Doubled&, const Doubled&) = default;

 private:
  // Sum() where |large| >= |small|.
  static Doubled Ordered(T large, T small) {
    const T sum = large + small;
    return {sum, small - (sum - large)};
  }
};

using DoubleDouble = Doubled<double>;

inline DoubleDouble FromInteger(int64_t value) {
  constexpr int64_t kLowBits = 0xFFFFFFFF;
  return DoubleDouble::Sum(static_cast<double>(value & ~kLowBits),
                           static_cast<double>(value & kLowBits));
}

// Kernels are written over a Scalar, double or DoubleDouble, and its vector, a Packet.
template <class Scalar>
constexpr bool kIsDoubled = std::is_same_v<Scalar, DoubleDouble>;

template <class Scalar>
using Packet = std::conditional_t<kIsDoubled<Scalar>, Doubled<Lanes>, Lanes>;

inline Lanes Broadcast(double x) { return x - Lanes{}; }
inline Doubled<Lanes> Broadcast(DoubleDouble x) { return {Broadcast(x.hi), Broadcast(x.lo)}; }

inline double ToDouble(double x) { return x; }
inline double ToDouble(DoubleDouble x) { return x.hi + x.lo; }

template <class Scalar>
Scalar ToScalar(DoubleDouble x) {
  if constexpr (kIsDoubled<Scalar>) {
    return x;
  } else {
    return ToDouble(x);
  }
}

template <class Scalar>
Scalar ToScalar(int64_t x) {
  if constexpr (kIsDoubled<Scalar>) {
    return FromInteger(x);
  } else {
    return static_cast<double>(x);
  }
}

}  // namespace ufl
