#pragma once

// Ways to minimize a penalized Quadratic. Each starts from `b`, leaves its answer there, and says
// whether no slope is left above the tolerance.

#include <cstddef>
#include <span>

#include "core/regress/solve/active_set.h"
#include "core/regress/solve/quadratic.h"

namespace ufl {

struct Goal {
  const Quadratic& problem;
  Penalty penalty;
  double tolerance;

  [[nodiscard]] double Negligible(std::span<const double> b) const {
    return tolerance * problem.GradientScale(b);
  }
};

// Proximal gradient steps with Nesterov's momentum, which restarts whenever it leads uphill.
[[nodiscard]] bool GradientDescent(const Goal& goal, std::span<double> b);

// At most this many sweeps of one coefficient at a time.
[[nodiscard]] bool CoordinateDescent(const Goal& goal, size_t sweeps, std::span<double> b);

// Limited-memory BFGS among the coefficients that are not 0, with exact line searches.
[[nodiscard]] bool QuasiNewton(const Goal& goal, std::span<double> b);

// Newton steps among the coefficients that are not 0 (Osborne, Presnell and Turlach, 2000). `set`
// is what the last call left, and saves a factorization if it still fits.
[[nodiscard]] bool Newton(const Goal& goal, ActiveSet& set, std::span<double> b);

}  // namespace ufl
