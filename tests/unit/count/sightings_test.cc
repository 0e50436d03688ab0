#include "core/count/sightings.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <unordered_map>
#include <vector>

namespace ufl::count {
namespace {

constexpr uint64_t kPages = 10'000;
constexpr uint64_t kRowsPerPage = 40;
constexpr uint64_t kRows = kPages * kRowsPerPage;

// Expects the bounds to hold the truth, and returns the estimate over the truth.
double Ratio(const std::function<uint64_t(uint64_t row)>& key_of) {
  std::vector<uint64_t> keys;
  std::vector<bool> present(kRows);
  for (uint64_t row = 0; row < kRows; ++row) present[keys.emplace_back(key_of(row))] = true;
  const auto truth = static_cast<double>(std::count(present.begin(), present.end(), true));

  PageSample sample(kPages);
  Sightings sightings;
  std::unordered_map<uint64_t, size_t> numbers;
  const auto keys_on = [&](uint64_t page) {
    return std::span(keys).subspan(page * kRowsPerPage, kRowsPerPage);
  };
  const std::vector<uint64_t> pages = sample.Grow(1024);
  for (const uint64_t page : pages) {
    for (const uint64_t key : keys_on(page)) {
      sightings.See(numbers.try_emplace(key, numbers.size()).first->second, page);
    }
  }
  for (const uint64_t page : sightings.PickFollowers(pages, kPages)) {
    for (const uint64_t key : keys_on(page)) {
      if (numbers.contains(key)) sightings.SeeOnFollower(numbers[key], page);
    }
  }
  const Bounds bounds = sightings.Groups(sample, kRowsPerPage);
  EXPECT_LE(bounds.low, truth);
  EXPECT_GE(bounds.high, truth);
  return bounds.estimate / truth;
}

TEST(Sightings, FewGroupsAreAllSeenAndUniqueOnesScaleUp) {
  EXPECT_EQ(Ratio([](uint64_t row) { return row % 50; }), 1);
  EXPECT_NEAR(Ratio([](uint64_t row) { return row; }), 1, 0.01);
}

TEST(Sightings, ScatteredGroupsOfOneSize) {
  std::mt19937_64 random(1);
  for (const uint64_t groups : {5'000, 40'000, 400'000}) {
    EXPECT_NEAR(Ratio([&](uint64_t /*row*/) { return random() % groups; }), 1, 0.3) << groups;
  }
}

TEST(Sightings, GroupsThatRunOverNeighbouringPages) {
  for (const uint64_t length : {7, 40, 200, 1000, 5000}) {
    EXPECT_NEAR(Ratio([&](uint64_t row) { return row / length; }), 1, 0.3) << length;
  }
}

TEST(Sightings, SkewedGroupsAreBoundedAndWithinAFactorOfTwo) {
  std::mt19937_64 random(1);
  for (const double groups : {3'000, 30'000, 300'000}) {
    const double ratio = Ratio([&](uint64_t /*row*/) {
      return static_cast<uint64_t>(std::pow(groups, std::uniform_real_distribution()(random)));
    });
    EXPECT_NEAR(std::log2(ratio), 0, 1) << groups;
  }
}

}  // namespace
}  // namespace ufl::count
