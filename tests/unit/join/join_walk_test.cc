#include "core/join/join_walk.h"

#include <gtest/gtest.h>

#include "../table/test_table.h"
#include "core/base/error.h"

namespace ufl {
namespace {

int64_t Count(const std::vector<JoinInput>& inputs, const std::vector<std::vector<int64_t>>& keys) {
  std::vector<TestTable> tables(keys.size());
  std::vector<RowSource*> sources;
  for (size_t i = 0; i < keys.size(); ++i) {
    tables[i].rows = keys[i].size();
    tables[i].key_columns.assign(inputs[i].classes.size(), keys[i]);
    sources.push_back(&tables[i]);
  }
  const JoinTree tree = BuildJoinTree(inputs).value();
  return JoinWalk(tree, sources).Count();
}

TEST(JoinWalk, CountsInnerSemiAndAntiJoins) {
  const auto count = [](JoinKind kind) {
    return Count({{"a", 2, {0}}, {"b", 1, {0}, kind}}, {{1, 1, 2, 3, 4}, {1, 1, 1, 2, 9}});
  };
  EXPECT_EQ(count(JoinKind::kInner), 7);
  EXPECT_EQ(count(JoinKind::kSemi), 3);
  EXPECT_EQ(count(JoinKind::kAnti), 2);
}

TEST(JoinWalk, CountsPastTheDigitsOfADoubleAndRefusesPastABigint) {
  const std::vector<int64_t> same(10001, 1);
  EXPECT_EQ(Count(std::vector(4, JoinInput{"t", 1, {0}}), std::vector(4, same)), 10004000600040001);
  EXPECT_THROW(Count(std::vector(5, JoinInput{"t", 1, {0}}), std::vector(5, same)), Error);
}

TEST(JoinWalk, AKeyThatOverflowsButNeverJoinsIsNoError) {
  std::vector<JoinInput> inputs(7, {"t", 1, {0}});
  std::vector<std::vector<int64_t>> keys(7, std::vector<int64_t>(10000, 1));
  for (auto& column : keys) column.push_back(2);
  inputs[0].size = 2;
  keys[0] = {2, 2};
  EXPECT_EQ(Count(inputs, keys), 2);
}

}  // namespace
}  // namespace ufl
