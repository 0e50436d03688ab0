#include "core/estimate/stack.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

constexpr double kLeastShare = 1e-15;
// Hits this many variances from what the prior expects halve its worth: now and then a model is
// plainly wrong, which a gamma distribution alone would not admit.
constexpr double kSurprise = 8;

double Prior(const Opinions& opinions, const Weights& weights) {
  double logs = 0;
  double total = 0;
  for (size_t member = 0; member < opinions.shares.size(); ++member) {
    const std::optional<double>& share = opinions.shares[member];
    if (!share) continue;
    logs += weights.members[member] * std::log(std::max(*share, kLeastShare));
    total += weights.members[member];
  }
  return total > 0 ? std::exp(logs / total) : kLeastShare;
}

std::vector<Weights> Neighbours(const Weights& weights, float step) {
  std::vector<Weights> neighbours;
  for (const float signed_step : {step, -step}) {
    neighbours.emplace_back(weights).shape =
        std::clamp(weights.shape * std::exp2(4 * signed_step), 0.25F, 64.0F);
    neighbours.emplace_back(weights).shape_growth =
        std::clamp(weights.shape_growth + signed_step, 0.0F, 1.0F);
  }
  for (size_t from = 0; from < weights.members.size(); ++from) {
    const float moved = std::min(step, weights.members[from]);
    for (size_t to = 0; to < weights.members.size(); ++to) {
      if (to == from || moved == 0) continue;
      std::vector<float>& members = neighbours.emplace_back(weights).members;
      members[from] -= moved;
      members[to] += moved;
    }
  }
  return neighbours;
}

double Loss(std::span<const Example> examples, const Weights& weights, double one_row) {
  Poll();
  double loss = 0;
  for (const auto& [opinions, true_share] : examples) {
    const double error =
        std::log(std::max(Combine(opinions, weights), one_row) / std::max(true_share, one_row));
    loss += error * error;
  }
  return loss;
}

}  // namespace

double Combine(const Opinions& opinions, const Weights& weights) {
  const double prior = Prior(opinions, weights);
  const auto [hits, trials, seen] = opinions.evidence;
  if (trials == 0) return prior;
  const double expected = prior * trials;
  double shape = weights.shape * std::pow(expected, weights.shape_growth);
  const double variance = expected + expected * expected / shape;
  shape /= 1 + (hits - expected) * (hits - expected) / variance / kSurprise;
  const double posterior = prior * (shape + hits) / (shape + expected);
  return seen * hits / trials + (1 - seen) * posterior;
}

Weights FitWeights(std::span<const Example> examples, size_t members, double one_row) {
  Weights best{.members = std::vector<float>(members, 1.0F / static_cast<float>(members))};
  double least = Loss(examples, best, one_row);
  // A compass search: the parameters are few, and the loss is not convex in them.
  for (const float step : {1 / 4.0F, 1 / 8.0F, 1 / 16.0F, 1 / 32.0F}) {
    for (bool improved = true; std::exchange(improved, false);) {
      for (Weights& neighbour : Neighbours(best, step)) {
        const double loss = Loss(examples, neighbour, one_row);
        if (!(loss < least * 0.999)) continue;
        best = std::move(neighbour);
        least = loss;
        improved = true;
      }
    }
  }
  return best;
}

}  // namespace ufl::estimate
