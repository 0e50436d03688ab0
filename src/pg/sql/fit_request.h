#pragma once

// The arguments that fit, fit_regression and best_subsets share. This throws, and never longjmps.

#include <string>

#include "core/regress/fit.h"
#include "pg/query/cofactors/job.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {

// Options that contradict each other are an error.
[[nodiscard]] FitOptions ReadFitOptions(const Arguments& arguments);
[[nodiscard]] Criterion ReadCriterion(const Arguments& arguments);

// A matrix, and the design that a call's options choose from it.
struct FitProblem {
  CofactorMatrix matrix;
  Design design;
};

class FitRequest {
 public:
  explicit FitRequest(FunctionCallInfo call);

  // Sums the source, or checks the options against the matrix.
  [[nodiscard]] FitProblem Read() const;
  // From the source's matrix. No rows are an error here, but not in a stored matrix, which may be
  // one group among many.
  [[nodiscard]] FitProblem FromSums(CofactorMatrix matrix) const;

  const Arguments arguments;
  const bool is_matrix;
  CofactorOptions options;
};

// The error for what a stored matrix cannot serve.
[[nodiscard]] Error NeedsRows(const std::string& what, const std::string& hint);

}  // namespace ufl::pg
