#pragma once

// Any model from one matrix.

#include <optional>

#include "core/regress/design.h"
#include "core/regress/model.h"
#include "core/regress/select/stepwise.h"
#include "core/regress/solve/solver.h"

namespace ufl {

struct FitOptions {
  std::optional<double> l1_ratio;  // With a penalty: 0 for ridge, 1 for the lasso.
  std::optional<double> lambda;    // By default, chosen by cross-validation.
  Solver solver = Solver::kAuto;
  Selection selection = Selection::kNone;  // Only without a penalty.
  Criterion criterion = Criterion::kAic;

  [[nodiscard]] bool ChoosesLambda() const { return l1_ratio && !lambda; }
};

// Marks in the design the features that a search leaves out. Too few rows are no error: the model
// then has no estimates. If the matrix has folds, the model has its cross-validated error.
[[nodiscard]] Model Fit(const CofactorMatrix& matrix, const FitOptions& options, Design& design);

}  // namespace ufl
