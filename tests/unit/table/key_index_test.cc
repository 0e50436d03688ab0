#include "core/table/key_index.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace ufl {
namespace {

// Close keys take the grid, and spread ones the hash table.
class KeyIndexBySpread : public testing::TestWithParam<std::pair<int64_t, int64_t>> {};

TEST_P(KeyIndexBySpread, FindsWhatAMapFinds) {
  const auto [first, step] = GetParam();
  std::mt19937 random(1);
  const auto draw = [&, first = first, step = step](int range) {
    std::vector<int64_t> values(900);
    for (int64_t& value : values) value = first + step * static_cast<int64_t>(random() % range);
    return values;
  };
  KeyIndex index(2);
  std::map<std::pair<int64_t, int64_t>, uint32_t> expected;
  std::vector<uint32_t> ids(900);
  std::vector<int64_t> a = draw(30);
  std::vector<int64_t> b = draw(30);
  index.Insert(std::array<KeyColumn, 2>{{{a.data()}, {b.data()}}}, ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    EXPECT_EQ(ids[i], expected.try_emplace({a[i], b[i]}, expected.size() + 1).first->second);
  }

  index.Seal();
  a = draw(34);
  b = draw(34);
  a[0] = b[1] = INT64_MAX;
  index.Find(std::array<KeyColumn, 2>{{{a.data()}, {b.data()}}}, ids);
  for (size_t i = 0; i < ids.size(); ++i) EXPECT_EQ(ids[i], (expected[{a[i], b[i]}]));
}

INSTANTIATE_TEST_SUITE_P(KeyIndex, KeyIndexBySpread,
                         testing::Values(std::pair<int64_t, int64_t>{-5, 1},
                                         std::pair<int64_t, int64_t>{INT64_MIN, 1},
                                         std::pair<int64_t, int64_t>{INT64_MIN, int64_t{1} << 57}));

TEST(KeyIndex, AMissingPartMatchesNothing) {
  const std::array<int64_t, 2> values = {7, 7};
  const std::array<bool, 2> missing = {true, false};
  const std::array<KeyColumn, 1> columns = {{{values.data(), missing.data()}}};
  KeyIndex index(1);
  std::vector<uint32_t> ids(2);
  index.Insert(columns, ids);
  EXPECT_EQ(ids, (std::vector<uint32_t>{0, 1}));
  index.Seal();
  index.Find(columns, ids);
  EXPECT_EQ(ids, (std::vector<uint32_t>{0, 1}));
}

}  // namespace
}  // namespace ufl
