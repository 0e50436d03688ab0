#include "core/base/double_double.h"

#include <gtest/gtest.h>

namespace ufl {
namespace {

TEST(DoubleDouble, HoldsEveryBigint) {
  for (const int64_t value :
       {INT64_MAX, INT64_MIN + 1, int64_t{1700000000000000001}, int64_t{-1}}) {
    EXPECT_EQ(ToDouble(FromInteger(value) - FromInteger(value - 1)), 1) << value;
  }
}

TEST(DoubleDouble, MultipliesExactly) {
  const DoubleDouble square = DoubleDouble::Product(0x1p30 + 1, 0x1p30 + 1);
  EXPECT_EQ(square, (DoubleDouble{0x1p60 + 0x1p31, 1}));
}

TEST(DoubleDouble, DividesToThirtyOneDigits) {
  const DoubleDouble third = DoubleDouble{1} / DoubleDouble{3};
  EXPECT_LT(std::abs(ToDouble(third * DoubleDouble{3} - DoubleDouble{1})), 1e-31);
}

TEST(DoubleDouble, ALongSumDoesNotDrift) {
  DoubleDouble sum;
  for (int i = 0; i < 1000000; ++i) sum.Accumulate(0.1);
  EXPECT_LT(std::abs(ToDouble(sum.Normalized() - DoubleDouble::Product(0.1, 1e6))), 1e-15);
}

}  // namespace
}  // namespace ufl
