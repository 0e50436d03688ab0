#pragma once

#include <cstdint>
#include <span>

#include "core/regress/solve/active_set.h"
#include "core/regress/solve/quadratic.h"

namespace ufl {

enum class Solver : uint8_t { kAuto, kGradientDescent, kNewton, kQuasiNewton };

// For estimates, and for fits of which only the error is wanted.
constexpr double kTightTolerance = 1e-14;
constexpr double kLooseTolerance = 1e-11;

// Minimizes one problem under one penalty after another.
class PathSolver {
 public:
  PathSolver(const Quadratic& problem, Solver solver, double tolerance)
      : problem_(problem), solver_(solver), tolerance_(tolerance), set_(problem) {}

  // Starts from `b`. Not converging is an error.
  void Minimize(Penalty penalty, std::span<double> b);

 private:
  [[nodiscard]] bool Converges(Penalty penalty, std::span<double> b);

  const Quadratic& problem_;
  Solver solver_;
  double tolerance_;
  ActiveSet set_;
};

[[noreturn]] void RefuseUnconverged(Solver solver);

}  // namespace ufl
