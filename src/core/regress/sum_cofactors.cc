#include "core/regress/sum_cofactors.h"

#include <algorithm>

#include "core/regress/conditioning.h"
#include "core/regress/pass_state.h"

namespace ufl {
namespace {

template <class Scalar>
Attempt SumIn(JoinWalk& walk, const CofactorSpec& spec, LevelNamer name, LevelOrder order) {
  PassState<Scalar> state(walk, spec);
  PassUp(state);
  PassDown(state);
  Attempt attempt;
  for (const NodeLayout& node : state.layout.nodes) {
    // These nodes took their shifts on the way up, before it was known which rows join.
    for (size_t at = node.begin; node.sends_means && at < node.own_end; ++at) {
      attempt.shift_strays |= state.sums.ShiftStrays(at);
    }
  }
  attempt.groups = state.sums.Finish(state.reader, name, order,
                                     kIsDoubled<Scalar> ? kDoubleDoubleNoise : kDoubleNoise);
  return attempt;
}

}  // namespace

Attempt SumCofactors(const JoinTree& tree, std::span<RowSource* const> sources,
                     const CofactorSpec& spec, Care care, LevelNamer name, LevelOrder order) {
  JoinWalk walk(tree, sources);
  if (care.reduced) walk.Reduce();
  return care.precise ? SumIn<DoubleDouble>(walk, spec, name, order)
                      : SumIn<double>(walk, spec, name, order);
}

bool NeedsPrecision(const CofactorSpec& spec, double input_rows) {
  const size_t features = spec.shape.features.size();
  for (size_t f = 0; f < features; ++f) {
    // Its terms add up to a main effect.
    if (spec.shape.features[f].size() > 1 && spec.shape.IsSparse(f)) return true;
  }
  // Some group is all but sure to be small, or to have a constant column.
  return !spec.group_by.empty() || input_rows * static_cast<double>(features * features + 50) < 2e6;
}

std::vector<Group> SumWithEnoughCare(Care first, FunctionRef<Attempt(Care)> attempt) {
  for (Care care = first;;) {
    Attempt result = attempt(care);
    const auto keeps_digits = [](const Group& group) { return KeepsEnoughDigits(group.cofactors); };
    if (result.shift_strays && !care.reduced) {
      care.reduced = true;
    } else if (!care.precise && !std::ranges::all_of(result.groups, keeps_digits)) {
      care.precise = true;
    } else {
      for (const Group& group : result.groups) CheckMagnitudes(group.cofactors);
      return std::move(result.groups);
    }
  }
}

}  // namespace ufl
