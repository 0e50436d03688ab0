#pragma once

// Tests, intervals and goodness of fit, by R's conventions. What is undefined is absent.

#include <optional>
#include <vector>

#include "core/regress/model.h"

namespace ufl {

struct CoefficientTest {
  std::optional<double> t_value;
  std::optional<double> p_value;   // Two-sided.
  std::optional<double> conf_low;  // 95%.
  std::optional<double> conf_high;
};

// One for each coefficient.
[[nodiscard]] std::vector<CoefficientTest> TestCoefficients(const Model& model);

struct Summary {
  std::optional<double> r_squared;
  std::optional<double> adj_r_squared;
  std::optional<double> sigma;
  std::optional<double> f_statistic;
  std::optional<double> p_value;
  std::optional<double> aic;
  std::optional<double> bic;
};

// R's AIC() and BIC() of a least-squares fit to these rows.
struct Criteria {
  Criteria(const RowTally& rows, double residual_squares, int64_t rank);

  double aic;
  double bic;
};

// A penalized fit has no test and no likelihood.
[[nodiscard]] Summary Summarize(const Model& model);

}  // namespace ufl
