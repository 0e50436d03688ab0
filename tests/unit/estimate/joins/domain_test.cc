#include "core/estimate/joins/domain.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "core/estimate/joins/census.h"
#include "core/estimate/joins/design.h"

namespace ufl::estimate {
namespace {

constexpr size_t kRowsPerPage = 100;
constexpr int64_t kKeys = 20'000;

// Reads one page in `step`.
template <class KeyOf>
KeyRows Table(size_t rows, KeyOf key_of, size_t step = 1) {
  KeyRows table{.share = 1.0 / static_cast<double>(step), .keys = {{.ordered = true}}};
  for (size_t first = 0; first < rows; first += step * kRowsPerPage) {
    for (size_t row = first; row < first + kRowsPerPage; ++row) {
      table.keys[0].values.push_back(key_of(static_cast<int64_t>(row)));
    }
    table.page_ends.push_back(table.keys[0].values.size());
  }
  return table;
}

KeyRows Parents(size_t step = 1) {
  return Table(
      kKeys, [](int64_t row) { return row; }, step);
}

// A tenth are NULL, and the small keys have most of the others.
KeyRows Skewed(size_t rows, unsigned seed, size_t step = 1) {
  std::mt19937 random(seed);
  const auto key_of = [&](int64_t row) {
    const double drawn = std::uniform_real_distribution()(random);
    return row % 10 == 0 ? kNullKey : static_cast<int64_t>(kKeys * std::pow(drawn, 4));
  };
  return Table(rows, key_of, step);
}

std::vector<BinnedKey> Bin(const KeyRows& a, const KeyRows& b) {
  return BinDomain(std::array<KeyOfTable, 2>{{{&a, 0}, {&b, 0}}}, 256);
}

double JoinRows(const std::vector<BinnedKey>& keys) {
  double rows = 0;
  for (size_t bin = 1; bin < keys[0].rows.size(); ++bin) {
    rows += keys[0].rows[bin] * keys[1].rows[bin] / keys[0].keys[bin];
  }
  return rows;
}

TEST(Domain, BinsKeepAManyToManyJoin) {
  const KeyRows a = Skewed(50'000, 1);
  const KeyRows b = Skewed(30'000, 2);
  std::vector<double> degrees(kKeys);
  for (const int64_t key : a.keys[0].values) {
    if (key != kNullKey) ++degrees[key];
  }
  double truth = 0;
  for (const int64_t key : b.keys[0].values) truth += key != kNullKey ? degrees[key] : 0;
  const std::vector<BinnedKey> keys = Bin(a, b);
  EXPECT_LE(keys[0].rows.size(), 256);
  EXPECT_EQ(keys[0].rows[0], 5000);
  EXPECT_NEAR(JoinRows(keys) / truth, 1, 0.01);
}

TEST(Domain, PartsOfTwoTablesStillMatch) {
  const std::vector<BinnedKey> keys = Bin(Parents(5), Skewed(500'000, 1, 10));
  EXPECT_TRUE(keys[0].unique);
  EXPECT_NEAR(JoinRows(keys) / 450'000, 1, 0.3);
}

TEST(Domain, ValuesDecideAGuess) {
  const KeyRows parents = Parents();
  const KeyRows children = Skewed(10'000, 1);
  const KeyRows strangers = Table(10'000, [](int64_t row) { return kKeys + row - 100; });
  EXPECT_TRUE(SeemsToRefer({&children, 0}, {&parents, 0}));
  EXPECT_FALSE(SeemsToRefer({&strangers, 0}, {&parents, 0}));
  EXPECT_FALSE(SeemsToRefer({&children, 0}, {&children, 0}));
}

TEST(Design, KeepsTheRowsOfHeavyKeysAndStandsForTheTable) {
  const KeyRows parents = Parents();
  const std::vector<BinnedKey> keys = Bin(parents, Skewed(200'000, 1));
  const WeightedRows sample = DrawRows(std::span(keys).first(1), parents, 1000);
  EXPECT_NEAR(sample.rows.size(), 1000, 5);
  for (uint32_t heavy = 0; heavy < 20; ++heavy) {
    EXPECT_EQ(sample.rows[heavy], heavy);
    EXPECT_EQ(sample.weights[heavy], 1);
  }
  EXPECT_NEAR(std::reduce(sample.weights.begin(), sample.weights.end()) / kKeys, 1, 0.01);
}

}  // namespace
}  // namespace ufl::estimate
