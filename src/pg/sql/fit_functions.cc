// fit_regression, fit, coefficients and summary.

#include "core/regress/inference.h"
#include "core/regress/least_squares.h"
#include "pg/query/cofactors/job.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

bool SourceIsText(FunctionCallInfo call) {
  Oid* types = nullptr;
  int count = 0;
  Call([&] { get_func_signature(call->flinfo->fn_oid, &types, &count); });
  return types[0] == TEXTOID;
}

// An option about the rows may be repeated, as long as it says what the matrix already has.
void CheckAgainstMatrix(const CofactorMatrix& matrix, const CofactorOptions& options) {
  const auto refuse = [](const std::string& option) {
    throw Error(ErrorKind::kInvalidParameter,
                option + " needs the rows again, and a matrix has only their sums", "",
                "Give that option to ufl_qa.cofactors.");
  };
  if (options.weights && ColumnsNamed({&matrix.weights, 1}, *options.weights).empty())
    refuse("weights");
  if (options.method != Method::kStreamed) refuse("method");
  for (const std::string& name : options.categorical) {
    if (!matrix.columns[FindColumn(ColumnNames(matrix), name, "categorical")].IsCategorical())
      refuse("categorical");
  }
}

Model Fit(FunctionCallInfo call) {
  const Arguments arguments(call);
  CofactorOptions options = ReadCofactorOptions(arguments);
  options.features.label = arguments.Text("label");
  const bool intercept = DatumGetBool(arguments.Get("intercept"));
  CofactorMatrix matrix;
  if (SourceIsText(call)) {
    matrix =
        std::move(ComputeCofactors(arguments.Text("source"), options).groups.front().cofactors);
    // The matrix has just the features that were asked for, after the label.
    options.features = {.label = matrix.columns.front().name};
  } else {
    matrix = FromDatum<CofactorMatrix>(arguments.Get("source"));
    CheckAgainstMatrix(matrix, options);
  }
  Model model = FitLeastSquares(matrix, ChooseDesign(matrix, options.features, intercept));
  NoteDroppedRows(model.rows);
  return model;
}

Datum ReturnCoefficients(FunctionCallInfo call, const Model& model) {
  ResultRows rows(call);
  const std::vector<CoefficientTest> tests = TestCoefficients(model);
  for (size_t i = 0; i < tests.size(); ++i) {
    const Coefficient& term = model.coefficients[i];
    rows.Add({term.name, term.estimate, term.std_error, tests[i].t_value, tests[i].p_value,
              tests[i].conf_low, tests[i].conf_high, term.note.empty() ? Cell() : Cell(term.note)});
  }
  return 0;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_fit) { return ToDatum(Fit(fcinfo)); }

UFL_SQL_FUNCTION(ufl_qa_fit_regression) { return ReturnCoefficients(fcinfo, Fit(fcinfo)); }

UFL_SQL_FUNCTION(ufl_qa_coefficients) {
  return ReturnCoefficients(fcinfo, FromDatum<Model>(PG_GETARG_DATUM(0)));
}

UFL_SQL_FUNCTION(ufl_qa_summary) {
  const auto model = FromDatum<Model>(PG_GETARG_DATUM(0));
  const Summary summary = Summarize(model);
  return RowDatum(fcinfo,
                  {model.rows.used, model.rows.dropped, static_cast<int32_t>(model.rank),
                   summary.r_squared, summary.adj_r_squared, summary.sigma, summary.f_statistic,
                   summary.p_value, summary.aic, summary.bic, Cell(), Cell()});
}

}  // namespace ufl::pg
