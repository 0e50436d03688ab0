#include "core/regress/fit.h"

#include "core/regress/least_squares.h"
#include "core/regress/select/cross_validation.h"
#include "core/regress/select/penalized.h"

namespace ufl {

Model Fit(const CofactorMatrix& matrix, const FitOptions& options, Design& design) {
  if (options.l1_ratio)
    return FitPenalized(matrix, design, *options.l1_ratio, options.lambda, options.solver);
  std::vector<Step> steps;
  if (options.selection != Selection::kNone && matrix.rows.used > 0)
    steps = SelectStepwise(matrix, options.selection, options.criterion, design);
  Model model = FitLeastSquares(matrix, design, options.solver);
  model.steps = std::move(steps);
  model.cv_rmse = CrossValidateLeastSquares(matrix, design);
  return model;
}

}  // namespace ufl
