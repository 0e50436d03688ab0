// fit and fit_regression, and the functions that show a model.

#include "core/regress/folds.h"
#include "core/regress/inference.h"
#include "core/regress/robust/sandwich.h"
#include "core/regress/select/cross_validation.h"
#include "core/regress/value_fields.h"
#include "pg/query/lineage.h"
#include "pg/sql/fit_request.h"
#include "pg/sql/predict/application.h"

namespace ufl::pg {
namespace {

// Both passes read the same rows, also of a source that would give others the next time.
Model FitRobustly(const FitRequest& request, const FitOptions& options, const std::string& option) {
  if (options.l1_ratio) {
    throw Error(ErrorKind::kInvalidParameter, option + " cannot be combined with a penalty",
                "A penalized fit has no standard errors.");
  }
  if (request.is_matrix) throw NeedsRows(option, "Fit from the source.");
  RefuseInSql(request.options, option);
  Model model;
  const ScratchContext scratch;
  const Statement statement = ParseStatement(request.arguments.Text("source"));
  WithJob(statement, request.options, [&](CofactorJob& job) {
    job.MakeRepeatable();
    CofactorMatrix sums = job.SumAll().Take(0).cofactors;
    NoteLineage(TraceOutputs(statement.query), sums);
    FitProblem problem = request.FromSums(std::move(sums));
    std::optional<size_t> cluster;
    if (job.request.cluster) cluster = job.source.split().places[*job.request.cluster].position;
    Apply(Fit(problem.matrix, options, problem.design), job,
          [&](JoinWalk& walk, const Application& application) {
            model = WithRobustErrors(problem.matrix, problem.design, walk, application, cluster);
          });
  });
  return model;
}

Model FitOnce(FitRequest& request, const FitOptions& options) {
  if (options.ChoosesLambda() && request.options.folds == 1) request.options.folds = kDefaultFolds;
  FitProblem problem = request.Read();
  if (options.ChoosesLambda() && problem.matrix.folds.empty()) {
    throw NeedsRows("choosing lambda", "Give a lambda, or give folds to ufl_qa.cofactors.");
  }
  if (!request.is_matrix && !problem.matrix.folds.empty() && !CanCrossValidate(problem.matrix)) {
    throw Error(ErrorKind::kNoData, "there are too few different rows to cross-validate",
                "All rows fall in one fold, by " + ListOfNames(problem.matrix.fold_by) + ".");
  }
  return Fit(problem.matrix, options, problem.design);
}

void NoteRepeats(const Model& model) {
  const int64_t own_rows = model.rows.used - model.label.repeats;
  if (model.label.repeats == 0 || own_rows <= 0 || model.IsPenalized() || model.clusters > 0)
    return;
  const char* times = Call([&] {
    return psprintf("%.3g", static_cast<double>(model.rows.used) / static_cast<double>(own_rows));
  });
  Report(NOTICE, "the join repeats the rows that hold the label " + Quoted(model.label.name),
         "Each stands at least " + std::string(times) +
             " times on average, so the standard errors may be too small.",
         "Set cluster_by to a column that identifies those rows.");
}

Model FitArguments(FunctionCallInfo call) {
  FitRequest request(call);
  const FitOptions options = ReadFitOptions(request.arguments);
  const auto errors =
      static_cast<StdErrors>(request.arguments.Choice("std_errors", {"classical", "hc1"}));
  Model model = request.options.cluster_by  ? FitRobustly(request, options, "cluster_by")
                : errors == StdErrors::kHc1 ? FitRobustly(request, options, "std_errors")
                                            : FitOnce(request, options);
  NoteDroppedRows(model.rows);
  NoteRepeats(model);
  return model;
}

Cell TextOrNull(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

Datum ReturnCoefficients(FunctionCallInfo call, const Model& model) {
  ResultRows rows(call);
  const std::vector<CoefficientTest> tests = TestCoefficients(model);
  for (size_t i = 0; i < tests.size(); ++i) {
    const Coefficient& term = model.coefficients[i];
    rows.Add({term.name, term.estimate, term.std_error, tests[i].t_value, tests[i].p_value,
              tests[i].conf_low, tests[i].conf_high, TextOrNull(term.note)});
  }
  return 0;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_fit) { return ToDatum(FitArguments(fcinfo)); }

UFL_SQL_FUNCTION(ufl_qa_fit_regression) { return ReturnCoefficients(fcinfo, FitArguments(fcinfo)); }

UFL_SQL_FUNCTION(ufl_qa_coefficients) {
  return ReturnCoefficients(fcinfo, FromDatum<Model>(PG_GETARG_DATUM(0)));
}

UFL_SQL_FUNCTION(ufl_qa_summary) {
  const auto model = FromDatum<Model>(PG_GETARG_DATUM(0));
  const Summary summary = Summarize(model);
  return RowDatum(fcinfo, {model.rows.used, model.rows.dropped, static_cast<int32_t>(model.rank),
                           summary.r_squared, summary.adj_r_squared, summary.sigma,
                           summary.f_statistic, summary.p_value, summary.aic, summary.bic,
                           model.penalty ? Cell(model.penalty->lambda) : Cell(), model.cv_rmse});
}

UFL_SQL_FUNCTION(ufl_qa_penalty_path) {
  const auto model = FromDatum<Model>(PG_GETARG_DATUM(0));
  ResultRows rows(fcinfo);
  for (const PathPoint& point : model.path) {
    const bool chosen = model.penalty && model.penalty->lambda == point.lambda;
    rows.Add({point.lambda, static_cast<int32_t>(point.terms), point.rmse, point.cv_rmse,
              point.cv_std_error, Cell::Of(BoolGetDatum(chosen))});
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_selection_steps) {
  const auto model = FromDatum<Model>(PG_GETARG_DATUM(0));
  ResultRows rows(fcinfo);
  int32_t number = 0;
  for (const Step& step : model.steps) {
    const Criteria criteria(model.rows, step.residual_squares, step.terms);
    rows.Add({number++, std::string(NamesOf(step.change).at(static_cast<size_t>(step.change))),
              TextOrNull(step.feature), static_cast<int32_t>(step.terms), criteria.aic,
              criteria.bic});
  }
  return 0;
}

}  // namespace ufl::pg
