#include "core/table/dictionary.h"

#include <gtest/gtest.h>

#include <numeric>
#include <string>

namespace ufl {
namespace {

TEST(Dictionary, TellsApartStringsThatDifferInAnyByteOrInLength) {
  std::vector<std::string> texts;
  for (size_t size = 0; size <= 40; ++size) {
    texts.emplace_back(size, '\0');
    for (size_t at = 0; at < size; ++at) texts.emplace_back(size, '\0')[at] = 'x';
  }
  const std::vector<std::string_view> strings(texts.begin(), texts.end());
  std::vector<uint32_t> expected(strings.size());
  std::iota(expected.begin(), expected.end(), 1);

  Dictionary dictionary;
  std::vector<uint32_t> ids(strings.size());
  dictionary.Insert(strings, ids.data());
  EXPECT_EQ(ids, expected);
  dictionary.Find(strings, ids.data());
  EXPECT_EQ(ids, expected);
}

TEST(Dictionary, NullIsNotTheEmptyStringAndFindingAddsNothing) {
  Dictionary dictionary;
  std::vector<uint32_t> ids(3);
  dictionary.Insert(std::vector<std::string_view>{"", {}, ""}, ids.data());
  EXPECT_EQ(ids, (std::vector<uint32_t>{1, 0, 1}));
  dictionary.Find(std::vector<std::string_view>{{}, "new", ""}, ids.data());
  EXPECT_EQ(ids, (std::vector<uint32_t>{0, 0, 1}));
  EXPECT_EQ(dictionary.count(), 1);
}

}  // namespace
}  // namespace ufl
