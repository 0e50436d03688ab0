#pragma once

#include "core/regress/basis.h"
#include "core/regress/design.h"
#include "core/regress/model.h"
#include "core/regress/solve/solver.h"

namespace ufl {

// Solves the normal equations in double-double, or has an iterative solver find the estimates. A
// constant or collinear term keeps its coefficient, without an estimate. So do all, without rows.
[[nodiscard]] Model FitLeastSquares(const CofactorMatrix& matrix, const Design& design,
                                    Solver solver = Solver::kAuto);

// The terms that such a fit estimates. The matrix must have rows.
[[nodiscard]] Basis IndependentTerms(const CofactorMatrix& matrix, const Design& design);

}  // namespace ufl
