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

// From 1 down to 0, as the sample's hits belie a member's share. In a geometric mean, even a slight
// weight would let one that is a thousand times off pull all the others.
double Credit(double share, const Evidence& evidence) {
  if (evidence.trials == 0) return 1;
  // Anscombe's transform, under which a count has a variance of 1.
  const auto steadied = [](double hits) { return 2 * std::sqrt(hits + 0.375); };
  const double gap = steadied(share * evidence.trials) - steadied(evidence.hits);
  return kSurprise / (kSurprise + gap * gap);
}

Stacked Prior(const Opinions& opinions, const Blend& blend) {
  Stacked prior;
  double logs = 0;
  double total = 0;
  for (size_t member = 0; member < kPriorOpinions; ++member) {
    const std::optional<double>& share = opinions.shares[member];
    // From itemsets, 0 says only that the term is rare.
    if (blend[member] <= 0 || !share || (*share == 0 && member >= kInclusionExclusion)) continue;
    const double weight = blend[member] * Credit(*share, opinions.evidence);
    logs += weight * std::log(std::max(*share, kLeastShare));
    total += weight;
    const bool joint = member == kCompletion;
    prior.weights[joint ? size_t{kMixture} : member] += weight / 2;
    prior.weights[joint ? size_t{kInclusionExclusion} : member] += weight / 2;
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
