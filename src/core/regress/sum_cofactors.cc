#include "core/regress/sum_cofactors.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/interrupt.h"
#include "core/regress/conditioning.h"
#include "core/regress/pass_state.h"

namespace ufl {
namespace {

template <class Scalar>
Attempt SumIn(JoinWalk& walk, const CofactorSpec& spec, const std::set<size_t>& unshifted,
              LevelNamer name, LevelOrder order) {
  PassState<Scalar> state(walk, spec);
  for (const size_t feature : unshifted)
    state.sums.shift(state.layout.positions[feature]).emplace();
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

// A flag is often 0 throughout a group. Under a small shift that shows without a second pass.
void UnshiftZeros(CofactorMatrix& matrix) {
  for (size_t t = 1; t <= matrix.terms.size(); ++t) {
    Term& term = matrix.terms[t - 1];
    if (term.shift.hi == 0 || std::abs(term.shift.hi) > 0x1p20 || matrix.Cofactor(t, t).hi != 0 ||
        matrix.Cofactor(t, 0).hi != 0) {
      continue;
    }
    term.shift = {};
    term.noise = 0;
    for (size_t other = 0; other <= matrix.terms.size(); ++other) {
      matrix.sums(t, other) = {};
      for (Fold& fold : matrix.folds) fold.sums(t, other) = {};
    }
  }
}

// The features whose shift dwarfs their values. It came from another group, or from a row that was
// dropped for a missing value elsewhere.
std::set<size_t> Dwarfed(const CofactorMatrix& matrix) {
  std::set<size_t> features;
  for (size_t t = 1; t <= matrix.terms.size(); ++t) {
    if (matrix.Cofactor(t, t).hi < 1e-12 * matrix.sums(t, t).hi)
      features.insert(matrix.terms[t - 1].feature);
  }
  return features;
}

}  // namespace

Attempt SumCofactors(const JoinTree& tree, std::span<RowSource* const> sources,
                     const CofactorSpec& spec, Care care, LevelNamer name, LevelOrder order) {
  std::set<size_t> unshifted;
  const auto sum = [&] {
    JoinWalk walk(tree, sources);
    if (care.reduced) walk.Reduce();
    return care.precise ? SumIn<DoubleDouble>(walk, spec, unshifted, name, order)
                        : SumIn<double>(walk, spec, unshifted, name, order);
  };
  Attempt attempt = sum();
  if (attempt.shift_strays && !care.reduced) return attempt;

  // Only the groups that lost digits take the second sums: the others may need their shifts.
  std::map<std::vector<std::optional<std::string>>, Group*> dwarfed;
  for (Group& group : attempt.groups) {
    Poll();
    if (care.precise) UnshiftZeros(group.cofactors);
    std::set<size_t> features = Dwarfed(group.cofactors);
    if (!features.empty()) dwarfed[group.key] = &group;
    unshifted.merge(features);
  }
  if (dwarfed.empty()) return attempt;
  for (Group& group : sum().groups) {
    Poll();
    if (const auto found = dwarfed.find(group.key); found != dwarfed.end())
      *found->second = std::move(group);
  }
  return attempt;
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
    const auto keeps_digits = [](const Group& group) {
      Poll();
      return KeepsEnoughDigits(group.cofactors);
    };
    if (result.shift_strays && !care.reduced) {
      care.reduced = true;
    } else if (!care.precise && !std::ranges::all_of(result.groups, keeps_digits)) {
      care.precise = true;
    } else {
      for (const Group& group : result.groups) {
        Poll();
        CheckMagnitudes(group.cofactors);
      }
      return std::move(result.groups);
    }
  }
}

}  // namespace ufl
