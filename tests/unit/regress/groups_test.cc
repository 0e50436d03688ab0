#include "core/regress/groups.h"

#include <gtest/gtest.h>

#include <numeric>

#include "core/regress/matrix_algebra.h"
#include "summed.h"

namespace ufl {
namespace {

using Key = std::vector<std::optional<std::string>>;

// With hundreds of levels a matrix is kept as it is, and with few as bytes.
CofactorMatrix WithLevels(size_t levels) {
  std::vector<double> codes(levels);
  std::iota(codes.begin(), codes.end(), 1);
  return OneTable({codes, codes}, {false, true}).Sum({.precise = true}).groups.Take(0).cofactors;
}

TEST(Groups, MergeSortsAndAddsSmallAndLargeOnes) {
  const CofactorMatrix small = WithLevels(2);
  const CofactorMatrix large = WithLevels(600);
  const std::vector<Key> keys = {{"", "z"}, {"a", "b"}, {"a", {}}, {{}, ""}};
  Groups groups;
  groups.Add({keys[3], large});
  groups.Add({keys[1], small});
  groups.Add({keys[2], large});
  groups.Replace(2, {keys[2], small});
  Groups others;
  others.Add({keys[1], large});
  others.Add({keys[0], WithLevels(3)});
  groups.Append(std::move(others));
  groups.Merge(std::vector<Column>(2), kOrderAsText, 2000);

  const std::vector<CofactorMatrix> sums = {
      WithLevels(3), Combine(small, Sign::kPlus, large, kOrderAsText, 2000), small, large};
  size_t next = 0;
  groups.ForEach([&](const Group& group) {
    EXPECT_EQ(group.key, keys.at(next));
    EXPECT_TRUE(group.cofactors == sums.at(next++));
  });
  EXPECT_EQ(next, keys.size());
}

}  // namespace
}  // namespace ufl
