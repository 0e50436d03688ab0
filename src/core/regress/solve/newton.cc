// Under an absolute penalty the error is quadratic only while no coefficient changes sign. So both
// methods here cut a step short where it takes a coefficient to 0.

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <vector>

#include "core/regress/solve/iterations.h"

namespace ufl {
namespace {

// Moves b by up to `length` times `direction`. Returns the coefficient that stopped it, if any.
std::optional<size_t> Advance(const Goal& goal, std::span<const double> direction, double length,
                              std::span<double> b) {
  std::optional<size_t> stop;
  for (size_t i = 0; goal.penalty.l1() > 0 && i < b.size(); ++i) {
    if (b[i] == 0 || (b[i] > 0) == (direction[i] > 0)) continue;
    if (std::abs(b[i]) > length * std::abs(direction[i])) continue;
    length = std::abs(b[i] / direction[i]);
    stop = i;
  }
  AddScaled(direction, length, b.data());
  if (stop) b[*stop] = 0;
  return stop;
}

// The slopes along the coefficients that are free to move, and along those held at 0.
struct Slopes {
  explicit Slopes(size_t size) : free(size), held(size) {}

  void Measure(const Goal& goal, std::span<const double> b) {
    const double l1 = goal.penalty.l1();
    goal.problem.Descent(b, goal.penalty.l2(), free);
    for (size_t i = 0; l1 > 0 && i < b.size(); ++i) {
      const double slope = Slope(b[i], free[i], l1);
      free[i] = b[i] != 0 ? slope : 0;
      held[i] = b[i] != 0 ? 0 : slope;
    }
    steepest_free = LargestMagnitude(free);
    steepest_held = LargestMagnitude(held);
  }

  std::vector<double> free;
  std::vector<double> held;
  double steepest_free = 0;
  double steepest_held = 0;
};

void FitSetTo(const Goal& goal, std::span<const double> b, ActiveSet& set) {
  const auto is_free = [&](size_t i) { return b[i] != 0 || goal.penalty.l1() == 0; };
  std::vector<size_t> members;
  for (size_t i = 0; i < b.size(); ++i) {
    if (is_free(i)) members.push_back(i);
  }
  if (set.l2() != goal.penalty.l2() || set.members().size() != members.size() ||
      !std::ranges::all_of(set.members(), is_free)) {
    set.Reset(std::move(members), goal.penalty.l2());
  }
}

// The last moves, and how each changed the gradient.
class Curvatures {
 public:
  void Forget() { pairs_.clear(); }

  void Learn(std::vector<double> move, std::vector<double> change) {
    if (pairs_.size() == kMostPairs) pairs_.pop_front();
    const double product = Dot(move, change.data());
    pairs_.push_back({std::move(move), std::move(change), product});
  }

  // Multiplies x by their estimate of the Hessian's inverse.
  void Apply(std::vector<double>& x) {
    for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
      pair->share = Dot(pair->move, x.data()) / pair->product;
      AddScaled(pair->change, -pair->share, x.data());
    }
    for (const Pair& pair : pairs_)
      AddScaled(pair.move, pair.share - Dot(pair.change, x.data()) / pair.product, x.data());
  }

 private:
  static constexpr size_t kMostPairs = 50;

  struct Pair {
    std::vector<double> move;
    std::vector<double> change;
    double product;
    double share;
  };

  std::deque<Pair> pairs_;
};

}  // namespace

bool Newton(const Goal& goal, ActiveSet& set, std::span<double> b) {
  Slopes slopes(b.size());
  std::vector<double> step;
  std::vector<double> direction;
  FitSetTo(goal, b, set);
  for (size_t round = 0; round < 100 + 20 * b.size(); ++round) {
    slopes.Measure(goal, b);
    step.clear();
    if (const double negligible = goal.Negligible(b); !(slopes.steepest_free <= negligible)) {
      for (const size_t member : set.members()) step.push_back(slopes.free[member]);
    } else if (slopes.steepest_held <= negligible) {
      return true;
    } else {
      const auto steepest =
          std::ranges::max_element(slopes.held, {}, [](double slope) { return std::abs(slope); });
      step.resize(set.members().size());
      step.push_back(*steepest);
      set.Add(steepest - slopes.held.begin());
    }
    set.Solve(step);
    direction.assign(b.size(), 0);
    for (size_t k = 0; k < step.size(); ++k) direction[set.members()[k]] = step[k];
    Advance(goal, direction, 1, b);
    for (size_t k = step.size(); goal.penalty.l1() > 0 && k-- > 0;) {
      if (b[set.members()[k]] == 0) set.RemoveAt(k);
    }
  }
  return false;
}

bool QuasiNewton(const Goal& goal, std::span<double> b) {
  constexpr int kMostSteps = 50'000;
  Slopes slopes(b.size());
  Curvatures curvatures;
  for (int step = 0; step < kMostSteps; ++step) {
    slopes.Measure(goal, b);
    const double negligible = goal.Negligible(b);
    if (slopes.steepest_free <= negligible && slopes.steepest_held <= negligible) return true;
    if (slopes.steepest_held > slopes.steepest_free) {
      AddScaled(slopes.held, 1, slopes.free.data());
      curvatures.Forget();
    }
    std::vector<double> direction = slopes.free;
    curvatures.Apply(direction);

    std::vector<double> change(b.size());  // The Hessian times the direction.
    goal.problem.gram().SubtractRows(direction, 0, change);
    for (size_t i = 0; i < b.size(); ++i) {
      const bool held = goal.penalty.l1() > 0 && b[i] == 0 && direction[i] == 0;
      change[i] = held ? 0 : goal.penalty.l2() * direction[i] - change[i];
    }
    const double length =
        Dot(direction, slopes.free.data()) / std::abs(Dot(direction, change.data()));
    if (!(length > 0)) return false;
    if (Advance(goal, direction, length, b)) {
      curvatures.Forget();
    } else {
      curvatures.Learn(std::move(direction), std::move(change));
    }
  }
  return false;
}

}  // namespace ufl
