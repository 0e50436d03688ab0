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
  double aic = 0;
  double bic = 0;
};

[[nodiscard]] Summary Summarize(const Model& model);

}  // namespace ufl
