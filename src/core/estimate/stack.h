#pragma once

// Two ways to combine the members' answers.
//
// The paper's is a weighted sum, with the same weights for every term. It serves large counts.
//
// A planner needs ratios, so a Blend works on logarithms:
//
//   prior = product over members of share ^ weight, the weights non-negative and summing to 1.
//
// The sample is not one more factor, for its worth depends on its hits. The prior is the mean of a
// gamma distribution, which the hits update. Its shape says how many hits the prior is worth. Each
// kind of term has a blend of its own, since itemsets know some terms exactly and others hardly.

#include <array>
#include <optional>

#include "core/estimate/member.h"
#include "core/estimate/sample.h"

namespace ufl::estimate {

// Kind 0 is not made of items. The others are, and rise with the doubt of inclusion-exclusion.
inline constexpr size_t kKinds = 6;
[[nodiscard]] size_t KindOfItems(double share, double doubt);

// Besides the members', a prior hears the opinion that completion.h forms from two of them.
inline constexpr size_t kCompletion = kPriorMembers;
inline constexpr size_t kPriorOpinions = kCompletion + 1;

// What the members say of one term.
struct Opinions {
  // Nothing where a member declined or was not asked. The mixture always answers.
  std::array<std::optional<double>, kPriorOpinions> shares;
  Evidence evidence;
  size_t kind = 0;
};

using MemberWeights = std::array<double, kStackedMembers>;

// The opinions' weights, and then three more parameters. All lie between 0 and 1.
enum BlendParameter : uint8_t {
  // The shape is 2 ^ (12 kShape - 2) * (the hits that the prior expects) ^ kShapeGrowth.
  kShape = kPriorOpinions,
  kShapeGrowth,
  // At 0, the rows that the sample holds are taken as they are and only the others are estimated.
  // Towards 1 the prior is trusted to know those rows too, as exact counts do.
  kOverlap,
  kBlendParameters,
};
using Blend = std::array<float, kBlendParameters>;
inline constexpr Blend kFirstBlend = {0, 0, 0.5F, 0, 0, 0.5F, 0.25F, 0.25F, 0};

struct Weights {
  Weights() { blends.fill(kFirstBlend); }

  std::array<Blend, kKinds> blends{};
  // If there is one, it stands in place of the blends.
  std::optional<MemberWeights> sum;
  // Whether they are for rows to come, none of which the sample holds.
  bool future = false;
};

struct Stacked {
  double share = 0;
  // Each member's part in it. They sum to 1.
  MemberWeights weights{};
};

// The mixture stands in for a member that declines.
[[nodiscard]] MemberWeights SharesOf(const Opinions& opinions);
[[nodiscard]] Stacked Combine(const Opinions& opinions, const Blend& blend);
[[nodiscard]] Stacked Combine(Opinions opinions, const Weights& weights);

}  // namespace ufl::estimate
