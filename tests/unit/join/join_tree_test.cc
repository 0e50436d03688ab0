#include "core/join/join_tree.h"

#include <gtest/gtest.h>

namespace ufl {
namespace {

std::string Shape(const JoinTree& tree, size_t node = 0) {
  std::string below;
  for (const size_t child : tree[node].children)
    below += (below.empty() ? "" : " ") + Shape(tree, child);
  return tree[node].name + (below.empty() ? "" : "(" + below + ")");
}

std::string ShapeOf(const std::vector<JoinInput>& inputs) {
  const std::optional<JoinTree> tree = BuildJoinTree(inputs);
  return tree ? Shape(*tree) : "none";
}

TEST(JoinTree, IsRootedAtTheLargestInputAndNestsKeysThatFixOthers) {
  EXPECT_EQ(ShapeOf({{"store", 10, {0, 3}},
                     {"sales", 1e6, {0, 1, 2}},
                     {"item", 50, {2}},
                     {"weather", 900, {0, 1}},
                     {"zip", 5, {3}}}),
            "sales(item weather(store(zip)))");
}

TEST(JoinTree, APaddedInputIsNeverTheRoot) {
  EXPECT_EQ(ShapeOf({{"customers", 10, {0}}, {"orders", 1e6, {0}, JoinKind::kLeft, 0}}),
            "customers(orders)");
}

TEST(JoinTree, ACrossProductHangsFromTheRoot) {
  EXPECT_EQ(ShapeOf({{"a", 9, {0}}, {"b", 5, {0}}, {"c", 1, {}}}), "a(b c)");
}

TEST(JoinTree, ACycleHasNoTreeAndItsCoreLeavesOutTheEars) {
  const std::vector<JoinInput> inputs = {
      {"r", 1, {0, 1}}, {"ear", 1, {1, 3}}, {"s", 1, {1, 2}}, {"t", 1, {2, 0}}, {"tip", 1, {3}}};
  EXPECT_EQ(ShapeOf(inputs), "none");
  EXPECT_EQ(CyclicCore(inputs), (std::vector<size_t>{0, 2, 3}));
}

TEST(JoinTree, AnInputThatCoversACycleMakesItAcyclic) {
  const std::vector<JoinInput> inputs = {
      {"r", 9, {0, 1}}, {"s", 3, {1, 2}}, {"t", 2, {2, 0}}, {"all", 1, {0, 1, 2}}};
  EXPECT_EQ(ShapeOf(inputs), "r(all(s t))");
  EXPECT_TRUE(CyclicCore(inputs).empty());
}

}  // namespace
}  // namespace ufl
