#include "core/regress/select/cross_validation.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/interrupt.h"
#include "core/regress/least_squares.h"

namespace ufl {

DoubleDouble HeldOut::MeanProduct(const Basis& basis, size_t a, size_t b) const {
  const SymmetricMatrix& sums = fold.sums;
  const DoubleDouble centred_sum = sums(b + 1, 0) - basis.Centre(b) * sums(0, 0);
  return (sums(a + 1, b + 1) - basis.Centre(b) * sums(a + 1, 0) - basis.Centre(a) * centred_sum) /
         sums(0, 0);
}

bool CanCrossValidate(const CofactorMatrix& matrix) {
  return std::ranges::count_if(matrix.folds, [](const Fold& fold) { return fold.rows > 0; }) >= 2;
}

std::vector<HeldOutError> CrossValidate(const CofactorMatrix& matrix,
                                        FunctionRef<std::vector<double>(const HeldOut&)> errors) {
  CofactorMatrix training{matrix.columns, matrix.features, matrix.terms};
  training.sums.Grow(matrix.sums.size());
  std::vector<std::vector<double>> by_fold;
  std::vector<double> shares;
  for (const Fold& fold : matrix.folds) {
    if (fold.rows == 0) continue;
    training.rows.used = matrix.rows.used - fold.rows;
    std::ranges::transform(matrix.sums.cells(), fold.sums.cells(), training.sums.cells().begin(),
                           std::minus());
    by_fold.push_back(errors({training, fold}));
    shares.push_back(fold.sums(0, 0).hi / matrix.TotalWeight().hi);
  }

  std::vector<HeldOutError> results;
  for (size_t model = 0; model < by_fold.front().size(); ++model) {
    double mean = 0;
    for (size_t f = 0; f < shares.size(); ++f) mean += shares[f] * by_fold[f][model];
    double spread = 0;  // Relative to the mean.
    for (size_t f = 0; mean > 0 && f < shares.size(); ++f)
      spread += shares[f] * std::pow(by_fold[f][model] / mean - 1, 2);
    const double rmse = std::sqrt(mean);
    results.push_back(
        {rmse, rmse / 2 * std::sqrt(spread / static_cast<double>(shares.size() - 1))});
  }
  return results;
}

std::optional<double> CrossValidateLeastSquares(const CofactorMatrix& matrix,
                                                const Design& design) {
  if (!CanCrossValidate(matrix)) return std::nullopt;
  const auto error = [&](const HeldOut& held_out) {
    const Basis basis = IndependentTerms(held_out.training, design);
    std::vector<size_t> terms = basis.terms();
    std::vector<DoubleDouble> factors = basis.Regress(design.label).coefficients;
    terms.push_back(design.label);
    factors.push_back({-1});
    DoubleDouble sum;
    for (size_t i = 0; i < terms.size(); ++i) {
      Poll();
      for (size_t j = 0; j <= i; ++j) {
        const DoubleDouble product = held_out.MeanProduct(basis, terms[i], terms[j]);
        sum += factors[i] * product * factors[j] * DoubleDouble{i == j ? 1.0 : 2.0};
      }
    }
    return std::vector{std::max(sum.hi, 0.0)};
  };
  return CrossValidate(matrix, error).front().rmse;
}

}  // namespace ufl
