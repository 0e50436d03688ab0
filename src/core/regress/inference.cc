#include "core/regress/inference.h"

#include <cmath>
#include <numbers>

#include "core/regress/distributions.h"

namespace ufl {
namespace {

std::optional<double> Ratio(double numerator, double denominator) {
  const double ratio = numerator / denominator;
  return std::isnan(ratio) ? std::nullopt : std::optional(ratio);
}

}  // namespace

std::vector<CoefficientTest> TestCoefficients(const Model& model) {
  std::vector<CoefficientTest> tests(model.coefficients.size());
  // Clusters, and not rows, are what vary independently.
  const auto degrees =
      static_cast<double>(model.clusters > 0 ? model.clusters - 1 : model.ResidualDegrees());
  if (degrees <= 0) return tests;
  const double reach = StudentQuantile(0.975, degrees);
  for (size_t i = 0; i < tests.size(); ++i) {
    const Coefficient& coefficient = model.coefficients[i];
    if (!coefficient.estimate || !coefficient.std_error) continue;
    CoefficientTest& test = tests[i];
    test.t_value = Ratio(*coefficient.estimate, *coefficient.std_error);
    if (test.t_value) test.p_value = FisherTail(*test.t_value * *test.t_value, 1, degrees);
    test.conf_low = *coefficient.estimate - reach * *coefficient.std_error;
    test.conf_high = *coefficient.estimate + reach * *coefficient.std_error;
  }
  return tests;
}

Criteria::Criteria(const RowTally& rows, double residual_squares, int64_t rank) {
  const auto count = static_cast<double>(rows.used);
  const double deviance =
      count * (std::log(2 * std::numbers::pi) + 1 + std::log(residual_squares / count)) -
      rows.log_weights;
  const auto parameters = static_cast<double>(rank + 1);  // The variance is one too.
  aic = deviance + 2 * parameters;
  bic = deviance + std::log(count) * parameters;
}

Summary Summarize(const Model& model) {
  if (!model.IsFitted()) return {};
  const auto degrees = static_cast<double>(model.ResidualDegrees());
  const auto slopes = static_cast<double>(model.rank - (model.intercept ? 1 : 0));
  const double total_squares = model.explained_squares + model.residual_squares;
  const double variance = model.residual_squares / degrees;
  Summary summary{.r_squared = Ratio(model.explained_squares, total_squares)};
  if (degrees > 0) summary.sigma = std::sqrt(variance);
  if (degrees > 0 && summary.r_squared)
    summary.adj_r_squared = 1 - variance / (total_squares / (degrees + slopes));
  if (model.IsPenalized()) return summary;

  if (degrees > 0 && slopes > 0)
    summary.f_statistic = Ratio(model.explained_squares / slopes, variance);
  if (summary.f_statistic) summary.p_value = FisherTail(*summary.f_statistic, slopes, degrees);
  const Criteria criteria(model.rows, model.residual_squares, model.rank);
  summary.aic = criteria.aic;
  summary.bic = criteria.bic;
  return summary;
}

}  // namespace ufl
