#include "core/regress/sum_cofactors.h"

#include <array>
#include <cmath>
#include <set>

#include "core/regress/conditioning.h"
#include "core/regress/pass_state.h"
#include "core/table/dictionary.h"

namespace ufl {
namespace {

// Returns whether a shift strays.
template <class Scalar>
bool SumIn(JoinWalk& walk, const CofactorSpec& spec, const std::set<size_t>& unshifted,
           LevelNamer name, LevelOrder order, FunctionRef<void(Group)> take) {
  PassState<Scalar> state(walk, spec);
  for (const size_t feature : unshifted)
    state.sums.shift(state.layout.positions[feature]).emplace();
  PassUp(state);
  PassDown(state);
  bool strays = false;
  for (const NodeLayout& node : state.layout.nodes) {
    // These nodes took their shifts on the way up, before it was known which rows join.
    for (size_t at = node.begin; node.sends_means && at < node.own_end; ++at) {
      strays |= state.sums.ShiftStrays(at);
    }
  }
  state.sums.Finish(state.reader, name, order,
                    kIsDoubled<Scalar> ? kDoubleDoubleNoise : kDoubleNoise, take);
  return strays;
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

// Where some groups stand in a list, by their keys.
class GroupPlaces {
 public:
  [[nodiscard]] bool empty() const { return keys_.count() == 0; }

  void Add(const Group& group, size_t place) {
    uint32_t id = 0;
    keys_.Insert(KeyOf(group), &id);
    places_.GrowTo(id + 1);
    places_[id] = place;
  }

  [[nodiscard]] std::optional<size_t> Find(const Group& group) {
    uint32_t id = 0;
    keys_.Find(KeyOf(group), &id);
    return id == 0 ? std::nullopt : std::optional(places_[id]);
  }

 private:
  // No text holds a zero byte.
  std::array<std::string_view, 1> KeyOf(const Group& group) {
    text_.clear();
    for (const auto& part : group.key) text_.append(part ? "=" + *part : "").push_back('\0');
    return {text_};
  }

  Dictionary keys_;
  Array<size_t> places_;
  std::string text_;
};

}  // namespace

Attempt SumCofactors(const JoinTree& tree, std::span<RowSource* const> sources,
                     const CofactorSpec& spec, Care care, LevelNamer name, LevelOrder order) {
  const auto sum = [&](const std::set<size_t>& unshifted, FunctionRef<void(Group)> take) {
    JoinWalk walk(tree, sources);
    if (care.reduced) walk.Reduce();
    return care.precise ? SumIn<DoubleDouble>(walk, spec, unshifted, name, order, take)
                        : SumIn<double>(walk, spec, unshifted, name, order, take);
  };
  Attempt attempt;
  std::set<size_t> unshifted;
  GroupPlaces dwarfed;
  attempt.shift_strays = sum({}, [&](Group group) {
    if (care.precise) UnshiftZeros(group.cofactors);
    std::set<size_t> features = Dwarfed(group.cofactors);
    if (!features.empty()) dwarfed.Add(group, attempt.groups.size());
    unshifted.merge(features);
    attempt.groups.Add(std::move(group));
  });
  if (dwarfed.empty() || (attempt.shift_strays && !care.reduced)) return attempt;

  // Only the groups that lost digits take the second sums: the others may need their shifts.
  sum(unshifted, [&](Group group) {
    if (const auto place = dwarfed.Find(group)) attempt.groups.Replace(*place, std::move(group));
  });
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

Groups SumWithEnoughCare(Care first, FunctionRef<Attempt(Care)> attempt) {
  for (Care care = first;;) {
    Attempt result = attempt(care);
    const auto keeps_digits = [&] {
      bool all = true;
      result.groups.ForEach(
          [&](const Group& group) { all = all && KeepsEnoughDigits(group.cofactors); });
      return all;
    };
    if (result.shift_strays && !care.reduced) {
      care.reduced = true;
    } else if (!care.precise && !keeps_digits()) {
      care.precise = true;
    } else {
      result.groups.ForEach([](const Group& group) { CheckMagnitudes(group.cofactors); });
      return std::move(result.groups);
    }
  }
}

}  // namespace ufl
