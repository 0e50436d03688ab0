#include "core/regress/least_squares.h"

#include <algorithm>
#include <cmath>

#include "core/regress/model_draft.h"

namespace ufl {
namespace {

// Returns why the term is left out, or nothing if it is added.
const char* Offer(const CofactorMatrix& matrix, const Design& design, size_t term, Basis& basis) {
  if (std::ssize(basis.terms()) + (design.intercept ? 1 : 0) >= matrix.rows.used)
    return "more terms than rows";
  switch (basis.Add(term)) {
    case Basis::Verdict::kConstant:
      return "constant";
    case Basis::Verdict::kCollinear:
      return "collinear with earlier terms";
    default:
      return "";
  }
}

// A small gradient proves little where terms are nearly collinear. The standard errors need the
// factorization anyway, so the answer is held against that.
std::vector<DoubleDouble> Iterate(const Basis& basis, const CofactorMatrix& matrix, size_t label,
                                  const Projection& direct, Solver solver) {
  const Quadratic problem(basis, matrix, basis.terms(), label);
  std::vector<double> scaled(problem.size());
  PathSolver(problem, solver, kTightTolerance).Minimize({}, scaled);
  std::vector<DoubleDouble> estimates = problem.Unscale(scaled);
  for (size_t i = 0; i < estimates.size(); ++i) {
    const double gap = std::abs((estimates[i] - direct.coefficients[i]).hi) * problem.scale(i);
    if (!(gap <= 1e-7 * (problem.label_scale() + std::abs(scaled[i])))) RefuseUnconverged(solver);
  }
  return estimates;
}

void SetStandardErrors(const Basis& basis, ModelDraft& draft) {
  Model& model = draft.model;
  if (model.ResidualDegrees() <= 0) return;
  const double sigma =
      std::sqrt(model.residual_squares / static_cast<double>(model.ResidualDegrees()));
  std::vector<DoubleDouble> means;
  for (size_t i = 0; i < basis.terms().size(); ++i) {
    Coefficient& coefficient = draft.Of(basis.terms()[i]);
    coefficient.std_error = sigma * std::sqrt(basis.factorization().inverse_diagonal()[i]);
    means.push_back(coefficient.mean);
  }
  if (!model.intercept) return;
  // Projecting the means with a square of 0 leaves minus their quadratic form in the inverse.
  const double leverage = -basis.factorization().Project(means, {}).residual.hi;
  model.coefficients.front().std_error = sigma * std::sqrt(1 / model.total_weight + leverage);
}

}  // namespace

Model FitLeastSquares(const CofactorMatrix& matrix, const Design& design, Solver solver) {
  ModelDraft draft(matrix, design);
  if (matrix.rows.used == 0) return draft.GiveUp("no rows");
  Basis basis(matrix, design.intercept);
  for (const size_t term : draft.terms()) draft.Of(term).note = Offer(matrix, design, term, basis);

  Projection fit = basis.Regress(design.label);
  if (solver != Solver::kAuto) fit.coefficients = Iterate(basis, matrix, design.label, fit, solver);
  draft.Estimate(basis.terms(), fit.coefficients, fit.residual);
  draft.model.rank = std::ssize(basis.terms()) + (design.intercept ? 1 : 0);
  draft.model.root = basis.factorization().Root();
  SetStandardErrors(basis, draft);
  return std::move(draft.model);
}

Basis IndependentTerms(const CofactorMatrix& matrix, const Design& design) {
  Basis basis(matrix, design.intercept);
  for (const size_t term : DesignTerms(matrix, design)) {
    if (design.IsSelected(matrix.terms[term].feature)) Offer(matrix, design, term, basis);
  }
  return basis;
}

}  // namespace ufl
