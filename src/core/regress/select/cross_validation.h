#pragma once

// Fitting to all folds but one is a subtraction, and so is cheap.

#include <cstddef>
#include <optional>
#include <vector>

#include "core/base/function_ref.h"
#include "core/regress/basis.h"
#include "core/regress/design.h"

namespace ufl {

// One fold, and the matrix of all others.
struct HeldOut {
  const CofactorMatrix& training;
  const Fold& fold;

  // The fold's mean product of two terms, about where `basis` centres them.
  [[nodiscard]] DoubleDouble MeanProduct(const Basis& basis, size_t a, size_t b) const;
};

struct HeldOutError {
  double rmse;       // Over all rows, each predicted without its own fold.
  double std_error;  // Of that, from how the folds differ.
};

// Whether at least two folds have rows.
[[nodiscard]] bool CanCrossValidate(const CofactorMatrix& matrix);

// `errors` fits any number of models to the training rows, and gives each one's mean squared error
// on the fold. Folds count by their weight, as in cv.glmnet.
[[nodiscard]] std::vector<HeldOutError> CrossValidate(
    const CofactorMatrix& matrix, FunctionRef<std::vector<double>(const HeldOut&)> errors);

// Nothing without folds.
[[nodiscard]] std::optional<double> CrossValidateLeastSquares(const CofactorMatrix& matrix,
                                                              const Design& design);

}  // namespace ufl
