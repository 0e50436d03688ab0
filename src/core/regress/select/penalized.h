#pragma once

#include <optional>

#include "core/regress/design.h"
#include "core/regress/model.h"
#include "core/regress/solve/solver.h"

namespace ufl {

// Ridge, lasso or elastic net, as glmnet with family = gaussian(). Without a lambda, it follows a
// path of 100 and takes the one of least cross-validated error; with too few folds for that, the
// model has no estimates.
[[nodiscard]] Model FitPenalized(const CofactorMatrix& matrix, const Design& design,
                                 double l1_ratio, std::optional<double> lambda, Solver solver);

}  // namespace ufl
