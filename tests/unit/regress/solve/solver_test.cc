#include "core/regress/solve/solver.h"

#include <gtest/gtest.h>

#include <cmath>

#include "../drawn_rows.h"

namespace ufl {
namespace {

// The conditions for a minimum, from the matrix's cells and nothing else.
double LargestSlope(const Quadratic& problem, Penalty penalty, const std::vector<double>& b) {
  double largest = 0;
  for (size_t i = 0; i < b.size(); ++i) {
    double descent = problem.target()[i] - penalty.l2() * b[i];
    for (size_t j = 0; j < b.size(); ++j) descent -= problem.gram()[i][j] * b[j];
    largest = std::max(largest, b[i] == 0 ? std::abs(descent) - penalty.l1()
                                          : std::abs(descent - std::copysign(penalty.l1(), b[i])));
  }
  return largest / problem.label_scale();
}

void ExpectMinimaAlongPaths(const CofactorMatrix& matrix, Solver solver) {
  const Quadratic problem(Basis(matrix, true), matrix, DesignTerms(matrix, AllFeatures(matrix)), 0);
  for (const double l1_ratio : {0.0, 0.9, 1.0}) {
    PathSolver path(problem, solver, kTightTolerance);
    std::vector<double> b(problem.size());
    for (int step = 0; step < 12; ++step) {
      const double scale = l1_ratio == 1 ? problem.label_scale() : 100;
      const Penalty penalty{scale * std::pow(0.5, step), l1_ratio};
      path.Minimize(penalty, b);
      EXPECT_LT(LargestSlope(problem, penalty, b), 1e-10);
    }
  }
}

TEST(PathSolver, EverySolverFindsTheMinimumWithCollinearTermsAndFewRows) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const CofactorMatrix matrix = DrawMatrix(seed, seed % 3 == 0 ? 9 : 60, 14, seed % 2 == 0);
    for (const Solver solver : {Solver::kAuto, Solver::kGradientDescent, Solver::kQuasiNewton}) {
      SCOPED_TRACE(testing::Message()
                   << "seed " << seed << ", solver " << static_cast<int>(solver));
      ExpectMinimaAlongPaths(matrix, solver);
    }
  }
}

TEST(PathSolver, FindsTheMinimumOfAProblemLargeEnoughForCoordinateDescent) {
  ExpectMinimaAlongPaths(DrawMatrix(1, 100, 140, true), Solver::kAuto);
}

}  // namespace
}  // namespace ufl
