#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/interrupt.h"
#include "core/regress/solve/iterations.h"

namespace ufl {
namespace {

// Gershgorin's bound on the largest eigenvalue.
double LargestCurvature(const Quadratic& problem) {
  double largest = 0;
  for (size_t i = 0; i < problem.size(); ++i) {
    double sum = 0;
    for (const double cell : problem.gram()[i]) sum += std::abs(cell);
    largest = std::max(largest, sum);
  }
  return largest;
}

}  // namespace

bool GradientDescent(const Goal& goal, std::span<double> b) {
  constexpr int kMostSteps = 200'000;
  const double curvature = LargestCurvature(goal.problem) + goal.penalty.l2();
  std::vector<double> ahead(b.begin(), b.end());
  std::vector<double> descent(b.size());
  std::vector<double> slopes(b.size());
  std::vector<double> move(b.size());
  double run = 0;  // Steps since the last restart.
  for (int step = 0; step < kMostSteps; ++step) {
    goal.problem.Descent(ahead, goal.penalty.l2(), descent);
    for (size_t i = 0; i < b.size(); ++i) {
      const double next = Shrink(ahead[i] + descent[i] / curvature, goal.penalty.l1() / curvature);
      slopes[i] = (next - ahead[i]) * curvature;
      move[i] = next - b[i];
      b[i] = next;
    }
    if (LargestMagnitude(slopes) <= goal.Negligible(b)) return true;
    run = Dot(slopes, move.data()) < 0 ? 0 : run + 1;
    for (size_t i = 0; i < b.size(); ++i) ahead[i] = b[i] + move[i] * run / (run + 3);
  }
  return false;
}

bool CoordinateDescent(const Goal& goal, size_t sweeps, std::span<double> b) {
  const double l2 = goal.penalty.l2();
  std::vector<double> descent(b.size());  // Of the error alone.
  std::vector<double> slopes(b.size());
  goal.problem.Descent(b, 0, descent);
  for (size_t sweep = 0; sweep < sweeps; ++sweep) {
    Poll();
    for (size_t i = 0; i < b.size(); ++i) {
      const std::span<const double> row = goal.problem.gram()[i];
      const double next = Shrink(descent[i] + row[i] * b[i], goal.penalty.l1()) / (row[i] + l2);
      if (next != b[i]) AddScaled(row, b[i] - next, descent.data());
      b[i] = next;
    }
    for (size_t i = 0; i < b.size(); ++i)
      slopes[i] = Slope(b[i], descent[i] - l2 * b[i], goal.penalty.l1());
    if (LargestMagnitude(slopes) <= goal.Negligible(b)) return true;
  }
  return false;
}

}  // namespace ufl
