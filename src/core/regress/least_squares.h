#pragma once

#include "core/regress/cofactor_matrix.h"
#include "core/regress/design.h"
#include "core/regress/model.h"

namespace ufl {

// Solves the normal equations in double-double. A constant or collinear term keeps its
// coefficient, without an estimate. A matrix of no rows is an error.
[[nodiscard]] Model FitLeastSquares(const CofactorMatrix& matrix, const Design& design);

}  // namespace ufl
