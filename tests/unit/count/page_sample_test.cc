#include "core/count/page_sample.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace ufl::count {
namespace {

constexpr double kRowsPerPage = 100;

using Layout = std::function<std::vector<double>(size_t pages, std::mt19937& random)>;

Bounds GrowUntil(const std::vector<double>& counts, double error, uint64_t* size = nullptr) {
  PageSample sample(counts.size());
  for (uint64_t wanted = 128;; wanted += wanted / 2) {
    for (const uint64_t page : sample.Grow(wanted)) sample.Add(page, counts[page]);
    const Bounds bounds = sample.Total(kRowsPerPage);
    if (size != nullptr) *size = sample.size();
    if (bounds.RelativeError() <= error || sample.is_whole() || wanted > 5000) return bounds;
  }
}

// Of the intervals at which a growing sample stops.
double Coverage(const Layout& layout) {
  constexpr int kTables = 300;
  std::mt19937 random(1);
  int inside = 0;
  for (int i = 0; i < kTables; ++i) {
    const std::vector<double> counts = layout(5'000 + random() % 5'000, random);
    const double truth = std::reduce(counts.begin(), counts.end());
    const Bounds bounds = GrowUntil(counts, 0.1);
    inside += bounds.low <= truth && truth <= bounds.high ? 1 : 0;
  }
  return static_cast<double>(inside) / kTables;
}

// Each page counts `rows` with this chance.
Layout Scattered(double chance, double rows) {
  return [=](size_t pages, std::mt19937& random) {
    std::vector<double> counts(pages);
    std::ranges::generate(counts,
                          [&] { return std::bernoulli_distribution(chance)(random) ? rows : 0; });
    return counts;
  };
}

Layout WithRun(const Layout& background, size_t length) {
  return [=](size_t pages, std::mt19937& random) {
    std::vector<double> counts = background(pages, random);
    std::fill_n(&counts[random() % (pages - length)], length, kRowsPerPage);
    return counts;
  };
}

TEST(PageSample, ReadsEachPageOnceAndEndsExact) {
  PageSample sample(1000);
  std::vector<uint64_t> all;
  for (const uint64_t size : {1, 7, 100, 101, 640, 999, 5000}) {
    for (const uint64_t page : sample.Grow(size)) {
      sample.Add(page, 3);
      all.push_back(page);
    }
    EXPECT_EQ(all.size(), std::min<uint64_t>(size, 1000));
  }
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
  EXPECT_EQ(all.back(), 999U);
  EXPECT_EQ(sample.Total(3).low, 3000);
  EXPECT_EQ(sample.Total(3).high, 3000);
}

TEST(PageSample, HoldsTheTruthHoweverRowsAreClustered) {
  EXPECT_GE(Coverage(Scattered(0.3, 2)), 0.93);
  EXPECT_GE(Coverage(Scattered(0.3, kRowsPerPage)), 0.93);
  EXPECT_GE(Coverage(Scattered(0.001, kRowsPerPage)), 0.93);
  EXPECT_GE(Coverage(Scattered(0.99, kRowsPerPage)), 0.93);
  EXPECT_GE(Coverage(WithRun(Scattered(0, 0), 300)), 0.93);
  EXPECT_GE(Coverage(WithRun(Scattered(0.9, 5), 20)), 0.93);
}

TEST(PageSample, AllowsForRareFullPagesAmongSparseOnes) {
  for (const double chance : {0.001, 0.002, 0.004, 0.006, 0.008, 0.016}) {
    const Layout layout = [&](size_t pages, std::mt19937& random) {
      std::vector<double> counts = Scattered(chance, kRowsPerPage - 5)(pages, random);
      for (double& count : counts) count += 5;
      return counts;
    };
    EXPECT_GE(Coverage(layout), 0.9) << chance;
  }
}

TEST(PageSample, NoPeriodFallsInStepWithIt) {
  std::vector<double> counts(1 << 14);
  for (size_t page = 0; page < counts.size(); page += 4) counts[page] = 1;
  EXPECT_NEAR(GrowUntil(counts, 0.1).estimate, 1 << 12, 400);
}

TEST(PageSample, ARangeOfTimeNeedsFewPages) {
  std::vector<double> counts(200'000);
  std::fill_n(&counts[77'777], 20'000, kRowsPerPage);
  uint64_t size = 0;
  EXPECT_NEAR(GrowUntil(counts, 0.05, &size).estimate, 2e6, 1e5);
  EXPECT_LT(size, 1000U);  // Pages drawn freely would have to be 14,000.
}

TEST(Window, OneOverAnotherKeepsWhatBothDo) {
  const Window inner{10, 50};
  const Window outer{45, 20};
  for (const double rows : {0, 10, 56, 59, 60, 1000}) {
    EXPECT_EQ(outer.After(inner).Keep(rows), outer.Keep(inner.Keep(rows)));
  }
}

}  // namespace
}  // namespace ufl::count
