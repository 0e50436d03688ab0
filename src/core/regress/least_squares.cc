#include "core/regress/least_squares.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/regress/basis.h"
#include "core/regress/names.h"

namespace ufl {
namespace {

void RequireRows(const RowTally& rows) {
  if (rows.used > 0) return;
  throw Error(ErrorKind::kNoData, "there are no rows to fit",
              rows.dropped == 0
                  ? "The source is empty."
                  : "Every row is dropped, through " + ListOfNames(rows.dropped_through) + ".");
}

// The model takes only the columns that its terms have.
Coefficient CoefficientFor(const CofactorMatrix& matrix, size_t term, Model& model) {
  Coefficient coefficient{.name = matrix.TermName(term), .levels = matrix.terms[term].levels};
  for (const size_t c : matrix.features[matrix.terms[term].feature]) {
    const auto found = std::ranges::find(model.columns, matrix.columns[c].name, &Column::name);
    coefficient.columns.push_back(found - model.columns.begin());
    if (found == model.columns.end()) model.columns.push_back(matrix.columns[c]);
  }
  return coefficient;
}

std::optional<double> StandardError(const Model& model, double unscaled_variance) {
  if (model.ResidualDegrees() <= 0) return std::nullopt;
  const double variance = model.residual_squares / static_cast<double>(model.ResidualDegrees());
  return std::sqrt(variance) * std::sqrt(unscaled_variance);
}

Coefficient Intercept(const CofactorMatrix& matrix, const Basis& basis, size_t label,
                      const Projection& fit, const Model& model) {
  std::vector<DoubleDouble> means;
  DoubleDouble estimate = matrix.Mean(label);
  for (size_t i = 0; i < basis.terms().size(); ++i) {
    estimate -= fit.coefficients[i] * means.emplace_back(matrix.Mean(basis.terms()[i]));
  }
  // Projecting the means with a square of 0 leaves minus their quadratic form in the inverse.
  const double leverage = -basis.factorization().Project(means, {}).residual.hi;
  return {.name = kInterceptName,
          .estimate = estimate.hi,
          .std_error = StandardError(model, 1 / matrix.TotalWeight().hi + leverage)};
}

}  // namespace

Model FitLeastSquares(const CofactorMatrix& matrix, const Design& design) {
  RequireRows(matrix.rows);
  Model model{.label = matrix.TermName(design.label),
              .weights = matrix.weights,
              .intercept = design.intercept,
              .rows = matrix.rows,
              .rank = design.intercept ? 1 : 0};
  Basis basis(matrix, design.intercept);
  std::vector<size_t> estimated;
  for (const size_t term : DesignTerms(matrix, design)) {
    Coefficient& coefficient = model.coefficients.emplace_back(CoefficientFor(matrix, term, model));
    if (model.rank == matrix.rows.used) {
      coefficient.note = "more terms than rows";
    } else if (const Basis::Verdict verdict = basis.Add(term); verdict != Basis::Verdict::kKept) {
      coefficient.note =
          verdict == Basis::Verdict::kConstant ? "constant" : "collinear with earlier terms";
    } else {
      estimated.push_back(model.coefficients.size() - 1);
      ++model.rank;
    }
  }

  const Projection fit = basis.Regress(design.label);
  model.residual_squares = fit.residual.hi;
  if (!estimated.empty()) {
    model.explained_squares =
        std::max((basis.Product(design.label, design.label) - fit.residual).hi, 0.0);
  }
  for (size_t i = 0; i < estimated.size(); ++i) {
    Coefficient& coefficient = model.coefficients[estimated[i]];
    coefficient.estimate = fit.coefficients[i].hi;
    coefficient.std_error = StandardError(model, basis.factorization().inverse_diagonal()[i]);
  }
  if (design.intercept) {
    model.coefficients.insert(model.coefficients.begin(),
                              Intercept(matrix, basis, design.label, fit, model));
  }
  return model;
}

}  // namespace ufl
