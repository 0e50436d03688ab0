#include "core/estimate/stack.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/estimate/workloads.h"

namespace ufl::estimate {
namespace {

constexpr Blend kEven = {0.5, 0, 0.5, 0, 0, 0, 1 / 3.0F, 0.5, 0};

double ShareOf(double independence, double mixture, Evidence evidence = {}) {
  return Combine({{independence, std::nullopt, mixture}, evidence}, kEven).share;
}

// The truth is 0.001. Independence and the mixture have errors of these deviations, and the other
// members are far off.
std::vector<Example> Noisy(size_t count, double independence, double mixture, int seed) {
  std::mt19937 random(seed);
  const auto off = [&](double deviation) {
    return 1e-3 * std::exp(deviation * std::normal_distribution()(random));
  };
  std::vector<Example> examples(count);
  for (Example& example : examples) {
    example = {{{off(independence), off(2), off(mixture), off(2), off(2), off(2)}}, 1e-3, 1e-9};
  }
  return examples;
}

TEST(Stack, WithoutEvidenceTakesTheGeometricMean) {
  EXPECT_NEAR(ShareOf(0.01, 0.04), 0.02, 1e-9);
  EXPECT_NEAR(Combine({{std::nullopt, std::nullopt, 0.04}}, kEven).share, 0.04, 1e-9);
}

TEST(Stack, ManyHitsOverruleAWrongPrior) {
  EXPECT_NEAR(ShareOf(1e-4, 1e-4, {.hits = 500, .trials = 10'000}), 0.05, 0.005);
}

TEST(Stack, AMemberThatTheHitsBelieDoesNotPullTheOthers) {
  EXPECT_NEAR(ShareOf(0.12, 85e-6, {.hits = 17, .trials = 200'000}), 85e-6, 2e-6);
  EXPECT_NEAR(ShareOf(1e-7, 5e-4, {.hits = 100, .trials = 200'000}), 5e-4, 5e-5);
}

TEST(Stack, NoHitIsNoProofUnlessTheSampleIsTheTable) {
  const double share = ShareOf(1e-4, 1e-4, {.hits = 0, .trials = 10'000});
  EXPECT_GT(share, 5e-5);
  EXPECT_LT(share, 1e-4);
  EXPECT_EQ(ShareOf(1e-4, 1e-4, {.hits = 0, .trials = 10'000, .seen = 1}), 0);
}

TEST(Stack, BothLossesFindTheBestWeights) {
  // Independent errors of variance 9 and 1 are best weighted 1 to 9.
  const std::vector<Example> examples = Noisy(2000, 0.09, 0.03, 1);
  BlendFit blend;
  blend.Add(examples);
  EXPECT_NEAR(blend.blend[kIndependence], 0.1, 0.03);
  EXPECT_NEAR(std::accumulate(blend.blend.begin(), blend.blend.begin() + kPriorOpinions, 0.0), 1,
              1e-6);
  SumFit sum;
  sum.Add(examples);
  const MemberWeights weights = sum.Solve();
  EXPECT_NEAR(weights[kIndependence], 0.1, 0.03);
  EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 1, 1e-9);
  EXPECT_GE(*std::ranges::min_element(weights), 0);
}

TEST(Stack, QueriesAddToThoseSeenBefore) {
  for (const bool squared : {false, true}) {
    Workloads workloads = {{"w", {.goal = {squared}}}};
    const auto add = [&](const std::vector<Example>& examples) {
      workloads["w"].Add(examples, {});
      workloads = ReadWorkloads(WriteWorkloads(workloads));
      return Combine(examples[0].opinions, workloads["w"].Over({})).weights[kIndependence];
    };
    EXPECT_LT(add(Noisy(500, 0.09, 0.03, 1)), 0.15);
    EXPECT_LT(add(Noisy(10, 0.03, 0.09, 2)), 0.2);
    EXPECT_NEAR(add(Noisy(490, 0.03, 0.09, 3)), 0.5, 0.07);
    EXPECT_EQ(workloads["w"].Seen(), 1000);
  }
}

}  // namespace
}  // namespace ufl::estimate
