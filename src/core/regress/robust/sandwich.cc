#include "core/regress/robust/sandwich.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/vectorize.h"
#include "core/regress/least_squares.h"

namespace ufl {
namespace {

// The scores' terms with levels are not centred. This is each term's mean as the scores have it.
std::vector<DoubleDouble> Offsets(const CofactorMatrix& matrix, const Basis& basis,
                                  bool intercept) {
  std::vector<DoubleDouble> offsets;
  for (const size_t term : basis.terms()) {
    const bool uncentred = intercept && matrix.IsSparse(matrix.terms[term].feature);
    offsets.push_back(uncentred ? matrix.Mean(term) : DoubleDouble{});
  }
  return offsets;
}

// Digits go where the terms nearly make each other up, and where large parts leave small residuals.
bool NeedsPrecision(const Model& model, const Basis& basis, std::span<const DoubleDouble> offsets,
                    size_t label) {
  const Projection fit = basis.Regress(label);
  double inflation = 1;
  double parts = model.explained_squares + model.residual_squares;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const size_t term = basis.terms()[i];
    const double squares =
        basis.Product(term, term).hi + offsets[i].hi * offsets[i].hi * model.total_weight;
    inflation = std::max(inflation, squares * basis.factorization().inverse_diagonal()[i]);
    parts += fit.coefficients[i].hi * squares * fit.coefficients[i].hi;
  }
  return !(inflation * parts < 1e6 * model.residual_squares);
}

double QuadraticForm(const SymmetricMatrix& matrix, std::span<const DoubleDouble> x) {
  DoubleDouble sum;
  Vectorized([&] {
    for (size_t i = 0; i < x.size(); ++i) {
      DoubleDouble below;
      for (size_t j = 0; j < i; ++j) below += matrix(i, j) * x[j];
      sum += (below + below + matrix(i, i) * x[i]) * x[i];
    }
  });
  return std::max(sum.hi, 0.0);
}

double Correction(const Model& model, bool clustered) {
  const auto rows = static_cast<double>(model.rows.used);
  const auto degrees = static_cast<double>(model.ResidualDegrees());
  if (!clustered) return rows / degrees;
  if (model.clusters < 2) {
    throw Error(ErrorKind::kBadData, "cluster_by needs at least two clusters",
                "All rows have the same value in that column.");
  }
  const auto clusters = static_cast<double>(model.clusters);
  return clusters / (clusters - 1) * (rows - 1) / degrees;
}

}  // namespace

Model WithRobustErrors(const CofactorMatrix& matrix, const Design& design, JoinWalk& walk,
                       const Application& application, std::optional<size_t> cluster) {
  Model model = application.model;
  model.std_errors = StdErrors::kHc1;
  if (model.ResidualDegrees() <= 0) return model;
  const Basis basis = IndependentTerms(matrix, design);
  const std::vector<DoubleDouble> offsets = Offsets(matrix, basis, design.intercept);
  const ScoreProducts scores =
      SumScores(walk, application, cluster, NeedsPrecision(model, basis, offsets, design.label));
  model.clusters = scores.clusters;
  const double correction = Correction(model, cluster.has_value());

  // The standard error of `mix` times the slopes, plus `of_mean` times the label's mean.
  const auto std_error = [&](std::span<const DoubleDouble> mix, double of_mean) {
    std::vector<DoubleDouble> bread = basis.factorization().Project(mix, {}).coefficients;
    DoubleDouble constant = DoubleDouble{of_mean} / matrix.TotalWeight();
    for (size_t i = 0; i < offsets.size(); ++i) constant -= bread[i] * offsets[i];
    bread.push_back(constant);
    return std::sqrt(correction * QuadraticForm(scores.products, bread));
  };
  std::vector<DoubleDouble> minus_means;
  for (Coefficient& coefficient : model.coefficients) {
    if (!coefficient.estimate || coefficient.columns.empty()) continue;
    std::vector<DoubleDouble> only_this(offsets.size());
    only_this[minus_means.size()] = {1};
    coefficient.std_error = std_error(only_this, 0);
    minus_means.push_back(-coefficient.mean);
  }
  if (design.intercept) model.coefficients.front().std_error = std_error(minus_means, 1);
  return model;
}

}  // namespace ufl
