#include "core/base/memory.h"

#include <gtest/gtest.h>

#include "core/base/error.h"

namespace ufl {
namespace {

TEST(MemoryLimit, CountsOnlyGrowthAndEndsWithItsScope) {
  const Vector<char> earlier(5000);
  {
    const MemoryLimit limit(1000);
    const Vector<char> within(600);
    EXPECT_THROW(Vector<char>(600), Error);
  }
  EXPECT_NO_THROW(Vector<char>(100000));
}

TEST(MemoryLimit, AnInnerLimitCannotRaiseTheOuter) {
  const MemoryLimit outer(1000);
  const MemoryLimit inner(1 << 20);
  EXPECT_THROW(Vector<char>(2000), Error);
}

TEST(Memory, ReleasedBytesAreNoLongerCounted) {
  const size_t before = BytesInUse();
  {
    const Vector<double> large(1 << 20);
    EXPECT_EQ(BytesInUse(), before + large.size() * sizeof(double));
  }
  EXPECT_EQ(BytesInUse(), before);
}

}  // namespace
}  // namespace ufl
