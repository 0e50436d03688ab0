#pragma once

// Combines the members' answers. A planner needs ratios, so this works on logarithms:
//
//   prior = product over members of share ^ weight, the weights non-negative and summing to 1.
//
// The sample is not one more factor, for its worth depends on its hits. The prior is the mean of a
// gamma distribution, which the hits update. Its shape says how many hits the prior is worth.

#include <optional>
#include <span>
#include <vector>

#include "core/estimate/sample.h"

namespace ufl::estimate {

struct Weights {
  std::vector<float> members;
  // The shape is `shape` * (the hits that the prior expects) ^ `shape_growth`.
  float shape = 4;
  float shape_growth = 0.5;
};

// What the members say of one term.
struct Opinions {
  // In the order of Weights::members. Nothing where a member declined or was not asked.
  std::vector<std::optional<double>> shares;
  Evidence evidence;
};

[[nodiscard]] double Combine(const Opinions& opinions, const Weights& weights);

struct Example {
  Opinions opinions;
  double true_share;
};

// The weights of least squared log q-error. Shares below `one_row` count as that.
[[nodiscard]] Weights FitWeights(std::span<const Example> examples, size_t members, double one_row);

}  // namespace ufl::estimate
