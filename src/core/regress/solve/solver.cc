#include "core/regress/solve/solver.h"

#include <array>

#include "core/base/error.h"
#include "core/regress/solve/iterations.h"

namespace ufl {

bool PathSolver::Converges(Penalty penalty, std::span<double> b) {
  const Goal goal{problem_, penalty, tolerance_};
  if (solver_ == Solver::kGradientDescent) return GradientDescent(goal, b);
  if (solver_ == Solver::kQuasiNewton) return QuasiNewton(goal, b);
  // A squared penalty changes the Hessian with each lambda. On a large problem, sweeps that cost
  // as much as factorizing it again are worth trying first.
  const size_t sweeps = b.size() / 16;
  if (solver_ == Solver::kAuto && penalty.l2() > 0 && sweeps >= 8 &&
      CoordinateDescent(goal, sweeps, b)) {
    return true;
  }
  return Newton(goal, set_, b);
}

void PathSolver::Minimize(Penalty penalty, std::span<double> b) {
  if (!Converges(penalty, b)) RefuseUnconverged(solver_);
}

void RefuseUnconverged(Solver solver) {
  constexpr std::array kNames = {"auto", "gradient_descent", "newton", "quasi_newton"};
  throw Error(ErrorKind::kBadData,
              "solver " + Quoted(kNames.at(static_cast<size_t>(solver))) + " did not converge",
              "Some terms are too nearly collinear for it.",
              solver == Solver::kAuto ? "Raise lambda, or leave some of them out."
                                      : "Use solver => 'auto'.");
}

}  // namespace ufl
