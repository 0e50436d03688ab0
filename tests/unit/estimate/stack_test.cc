#include "core/estimate/stack.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace ufl::estimate {
namespace {

const Weights kEven{.members = {0.5, 0.5}};

TEST(Stack, WithoutEvidenceTakesTheGeometricMean) {
  EXPECT_NEAR(Combine({.shares = {0.01, 0.04}}, kEven), 0.02, 1e-9);
  EXPECT_NEAR(Combine({.shares = {std::nullopt, 0.04}}, kEven), 0.04, 1e-9);
}

TEST(Stack, ManyHitsOverruleAWrongPrior) {
  EXPECT_NEAR(Combine({{1e-4, 1e-4}, {.hits = 500, .trials = 10'000}}, kEven), 0.05, 0.005);
}

TEST(Stack, NoHitIsNoProofUnlessTheSampleIsTheTable) {
  const double share = Combine({{1e-4, 1e-4}, {.hits = 0, .trials = 10'000}}, kEven);
  EXPECT_GT(share, 5e-5);
  EXPECT_LT(share, 1e-4);
  EXPECT_EQ(Combine({{1e-4, 1e-4}, {.hits = 0, .trials = 10'000, .seen = 1}}, kEven), 0);
}

TEST(Stack, FitsTheWeightsOfLeastError) {
  // Independent errors of variance 9 and 1 are best weighted 1 to 9.
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  std::vector<Example> examples(2000);
  for (Example& example : examples) {
    example = {{{1e-3 * std::exp(0.9 * noise(random)), 1e-3 * std::exp(0.3 * noise(random))}},
               1e-3};
  }
  const Weights weights = FitWeights(examples, 2, 1e-9);
  EXPECT_NEAR(weights.members[0], 0.1, 0.04);
  EXPECT_NEAR(weights.members[0] + weights.members[1], 1, 1e-6);
}

}  // namespace
}  // namespace ufl::estimate
