#include "core/base/array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>

#include "core/base/error.h"

namespace ufl {
namespace {

TEST(Array, KeepsItsItemsAndAddsZerosFromTinyToHuge) {
  const size_t before = BytesInUse();
  {
    Array<int> array;
    for (int i = 0; i < 3000000; ++i) array.Append(i);
    array.GrowTo(9000000);
    EXPECT_TRUE(std::ranges::equal(std::span(array).first(3000000), std::views::iota(0, 3000000)));
    EXPECT_EQ(std::ranges::count(array, 0), 6000001);
  }
  EXPECT_EQ(BytesInUse(), before);
}

TEST(Array, GrowsToNearlyTheLimitAndSurvivesARefusal) {
  const MemoryLimit limit(size_t{100} << 20);
  Array<char> array;
  array.Append('x');
  for (size_t megabytes = 1; megabytes <= 85; ++megabytes) array.GrowTo(megabytes << 20);
  EXPECT_THROW(array.GrowTo(size_t{101} << 20), Error);
  EXPECT_EQ(array[0], 'x');
}

}  // namespace
}  // namespace ufl
