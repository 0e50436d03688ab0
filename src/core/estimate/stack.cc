#include "core/estimate/stack.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ufl::estimate {
namespace {

constexpr double kLeastShare = 1e-15;
// Hits this many variances from what the prior expects halve its worth: now and then a model is
// plainly wrong, which a gamma distribution alone would not admit.
constexpr double kSurprise = 8;
// The most doubt of each kind of items but the last, relative to the answer.
constexpr std::array<double, kKinds - 2> kDoubts = {0, 0.05, 0.4, 3};

Stacked Prior(const Opinions& opinions, const Blend& blend) {
  Stacked prior;
  double logs = 0;
  double total = 0;
  for (size_t member = 0; member < kPriorOpinions; ++member) {
    const std::optional<double>& share = opinions.shares[member];
    // From itemsets, 0 says only that the term is rare.
    if (blend[member] <= 0 || !share || (*share == 0 && member >= kInclusionExclusion)) continue;
    logs += blend[member] * std::log(std::max(*share, kLeastShare));
    total += blend[member];
    const bool joint = member == kCompletion;
    prior.weights[joint ? size_t{kMixture} : member] += blend[member] / 2.0;
    prior.weights[joint ? size_t{kInclusionExclusion} : member] += blend[member] / 2.0;
  }
  if (total == 0) {
    prior.weights[kMixture] = total = 1;
    logs = std::log(std::max(opinions.shares[kMixture].value_or(0), kLeastShare));
  }
  for (double& weight : prior.weights) weight /= total;
  prior.share = std::exp(logs / total);
  return prior;
}

}  // namespace

size_t KindOfItems(double share, double doubt) {
  return 1 + std::ranges::count_if(kDoubts, [&](double most) { return doubt > most * share; });
}

MemberWeights SharesOf(const Opinions& opinions) {
  const double mixture = opinions.shares[kMixture].value_or(0);
  MemberWeights shares{};
  for (size_t member = 0; member < kPriorMembers; ++member) {
    shares[member] = opinions.shares[member].value_or(mixture);
  }
  shares[kSample] = opinions.evidence.Share();
  return shares;
}

Stacked Combine(const Opinions& opinions, const Blend& blend) {
  Stacked stacked = Prior(opinions, blend);
  const auto [hits, trials, seen] = opinions.evidence;
  if (trials == 0) return stacked;
  const double expected = stacked.share * trials;
  double shape = std::exp2(12.0 * blend[kShape] - 2 + blend[kShapeGrowth] * std::log2(expected));
  const double variance = expected + expected * expected / shape;
  shape /= 1 + (hits - expected) * (hits - expected) / variance / kSurprise;
  const double taken =
      blend[kOverlap] > 0 ? std::pow(seen, std::exp2(5.0 * blend[kOverlap])) : seen;
  const double kept = (1 - taken) * shape / (shape + expected);
  for (double& weight : stacked.weights) weight *= kept;
  stacked.weights[kSample] = 1 - kept;
  stacked.share = std::max(kept * stacked.share + (1 - kept) * hits / trials, seen * hits / trials);
  return stacked;
}

Stacked Combine(Opinions opinions, const Weights& weights) {
  if (weights.future) opinions.evidence.seen = 0;
  if (!weights.sum) return Combine(opinions, weights.blends[opinions.kind]);
  const MemberWeights shares = SharesOf(opinions);
  return {std::inner_product(shares.begin(), shares.end(), weights.sum->begin(), 0.0),
          *weights.sum};
}

}  // namespace ufl::estimate
