#include "core/regress/select/penalized.h"

#include <algorithm>
#include <cmath>

#include "core/regress/model_draft.h"
#include "core/regress/select/cross_validation.h"

namespace ufl {
namespace {

constexpr int kPathLength = 100;

std::vector<size_t> VaryingTerms(const CofactorMatrix& matrix, std::vector<size_t> terms) {
  const Basis centred(matrix, true);
  std::erase_if(terms, [&](size_t term) { return centred.IsConstant(term); });
  return terms;
}

// From where the penalty leaves next to nothing to where it changes next to nothing. The absolute
// part is in the label's units, and for a lasso this is glmnet's path. The squared part has none.
std::vector<double> ChooseLambdas(const Quadratic& problem, int64_t rows, double l1_ratio) {
  const double span = rows < static_cast<int64_t>(problem.size()) ? 1e-2 : 1e-4;
  const double steepest = LargestMagnitude(problem.target());
  double first = INFINITY;
  double last = INFINITY;
  if (l1_ratio > 0) {
    first = (steepest > 0 ? steepest : 1) / l1_ratio;
    last = first * span;
  }
  if (l1_ratio < 1) {
    first = std::min(first, 1e3 / (1 - l1_ratio));
    last = std::min(last, span / (1 - l1_ratio));
  }
  std::vector<double> lambdas(kPathLength);
  for (int i = 0; i < kPathLength; ++i)
    lambdas[i] = first * std::pow(last / first, i / (kPathLength - 1.0));
  return lambdas;
}

struct Path {
  std::vector<double> lambdas;
  double l1_ratio;
  Solver solver;

  // Each fit starts from the one before.
  void Follow(const Quadratic& problem, double tolerance,
              FunctionRef<void(double lambda, const std::vector<double>& b)> visit) const {
    PathSolver minimizer(problem, solver, tolerance);
    std::vector<double> b(problem.size());
    for (const double lambda : lambdas) {
      minimizer.Minimize({lambda, l1_ratio}, b);
      visit(lambda, b);
    }
  }
};

// Each fold's fit scales the terms by its own training rows, as cv.glmnet's do.
void AddHeldOutErrors(const CofactorMatrix& matrix, const Design& design,
                      const std::vector<size_t>& terms, const Path& path,
                      std::vector<PathPoint>& points) {
  const std::vector<HeldOutError> errors = CrossValidate(matrix, [&](const HeldOut& held_out) {
    const Basis basis(held_out.training, design.intercept);
    const Quadratic training(basis, held_out.training, VaryingTerms(held_out.training, terms),
                             design.label);
    const Quadratic test =
        training.Over([&](size_t a, size_t b) { return held_out.MeanProduct(basis, a, b).hi; });
    std::vector<double> squares;
    path.Follow(training, kLooseTolerance, [&](double /*lambda*/, const std::vector<double>& b) {
      squares.push_back(test.MeanSquaredError(b));
    });
    return squares;
  });
  for (size_t i = 0; i < points.size(); ++i) {
    points[i].cv_rmse = errors[i].rmse;
    points[i].cv_std_error = errors[i].std_error;
  }
}

}  // namespace

Model FitPenalized(const CofactorMatrix& matrix, const Design& design, double l1_ratio,
                   std::optional<double> lambda, Solver solver) {
  ModelDraft draft(matrix, design);
  if (matrix.rows.used == 0) return draft.GiveUp("no rows");
  if (!lambda && !CanCrossValidate(matrix)) return draft.GiveUp("too few rows to cross-validate");
  const std::vector<size_t> terms = VaryingTerms(matrix, draft.terms());
  const Quadratic problem(Basis(matrix, design.intercept), matrix, terms, design.label);
  const Path path{
      lambda ? std::vector{*lambda} : ChooseLambdas(problem, matrix.rows.used, l1_ratio), l1_ratio,
      solver};

  Model& model = draft.model;
  std::vector<std::vector<double>> fits;
  path.Follow(problem, kTightTolerance, [&](double at, const std::vector<double>& b) {
    const int64_t size = std::ssize(b) - std::ranges::count(b, 0.0) + (design.intercept ? 1 : 0);
    model.path.push_back({at, size, std::sqrt(problem.MeanSquaredError(b))});
    fits.push_back(b);
  });
  if (CanCrossValidate(matrix)) AddHeldOutErrors(matrix, design, terms, path, model.path);

  const auto best = std::ranges::min_element(model.path, {}, &PathPoint::cv_rmse);
  draft.Estimate(terms, problem.Unscale(fits[best - model.path.begin()]),
                 {best->rmse * best->rmse * model.total_weight});
  for (const size_t term : draft.terms()) {
    if (!draft.Of(term).estimate) draft.Of(term).note = "constant";
  }
  model.penalty = {best->lambda, l1_ratio};
  model.rank = best->terms;
  model.cv_rmse = best->cv_rmse;
  return std::move(model);
}

}  // namespace ufl
