#include "pg/sql/fit_request.h"

#include <cmath>

namespace ufl::pg {
namespace {

[[noreturn]] void Refuse(const std::string& message, const std::string& hint = "") {
  throw Error(ErrorKind::kInvalidParameter, message, "", hint);
}

std::optional<double> OptionalNumber(const Arguments& arguments, const char* name) {
  const std::optional<Datum> value = arguments.Find(name);
  return value ? std::optional(DatumGetFloat8(*value)) : std::nullopt;
}

std::optional<double> ReadL1Ratio(const Arguments& arguments) {
  const std::optional<double> given = OptionalNumber(arguments, "l1_ratio");
  if (given && !(*given >= 0 && *given <= 1)) Refuse("l1_ratio must lie between 0 and 1");
  const std::array<std::optional<double>, 4> ratios = {std::nullopt, 0, 1, given.value_or(0.5)};
  const std::optional<double> ratio =
      ratios.at(arguments.Choice("penalty", {"none", "ridge", "lasso", "elastic_net"}));
  if (given && given != ratio) Refuse("l1_ratio needs penalty => 'elastic_net'");
  return ratio;
}

bool SourceIsText(FunctionCallInfo call) {
  Oid* types = nullptr;
  int count = 0;
  Call([&] { get_func_signature(call->flinfo->fn_oid, &types, &count); });
  return types[0] == TEXTOID;
}

// An option about the rows may be repeated, as long as it says what the matrix already has.
void CheckAgainstMatrix(const CofactorMatrix& matrix, const CofactorOptions& options,
                        std::optional<size_t> folds) {
  const auto refuse = [](const std::string& option) {
    throw NeedsRows(option, "Give that option to ufl_qa.cofactors.");
  };
  if (options.weights && ColumnsNamed({&matrix.weights, 1}, *options.weights).empty())
    refuse("weights");
  if (folds && folds != matrix.folds.size()) refuse("folds");
  if (options.fold_by &&
      (matrix.fold_by.size() != 1 || ColumnsNamed(matrix.fold_by, *options.fold_by).empty())) {
    refuse("fold_by");
  }
  if (options.method != Method::kStreamed) refuse("method");
  for (const std::string& name : options.categorical) {
    if (!matrix.columns[FindColumn(ColumnNames(matrix), name, "categorical")].IsCategorical())
      refuse("categorical");
  }
}

}  // namespace

Criterion ReadCriterion(const Arguments& arguments) {
  return static_cast<Criterion>(arguments.Choice("criterion", {"aic", "bic"}));
}

FitOptions ReadFitOptions(const Arguments& arguments) {
  const FitOptions options{.l1_ratio = ReadL1Ratio(arguments),
                           .lambda = OptionalNumber(arguments, "lambda"),
                           .solver = static_cast<Solver>(arguments.Choice(
                               "solver", {"auto", "gradient_descent", "newton", "quasi_newton"})),
                           .selection = static_cast<Selection>(arguments.Choice(
                               "selection", {"none", "forward", "backward", "both"})),
                           .criterion = ReadCriterion(arguments)};
  if (options.lambda && !options.l1_ratio)
    Refuse("lambda needs a penalty", "Set penalty to 'ridge', 'lasso' or 'elastic_net'.");
  if (options.lambda && !(*options.lambda >= 0 && std::isfinite(*options.lambda)))
    Refuse("lambda must be a finite number, and not negative");
  if (options.l1_ratio && options.selection != Selection::kNone)
    Refuse("selection cannot be combined with a penalty", "The lasso selects terms by itself.");
  return options;
}

FitRequest::FitRequest(FunctionCallInfo call)
    : arguments(call), is_matrix(!SourceIsText(call)), options(ReadCofactorOptions(arguments)) {
  options.features.label = arguments.Text("label");
}

FitProblem FitRequest::Read() const {
  if (!is_matrix) {
    return FromSums(ComputeCofactors(arguments.Text("source"), options).Take(0).cofactors);
  }
  FitProblem problem{FromDatum<CofactorMatrix>(arguments.Get("source"))};
  CheckAgainstMatrix(problem.matrix, options, ReadFolds(arguments));
  problem.design =
      ChooseDesign(problem.matrix, options.features, DatumGetBool(arguments.Get("intercept")));
  return problem;
}

FitProblem FitRequest::FromSums(CofactorMatrix matrix) const {
  if (matrix.rows.used == 0) {
    throw Error(ErrorKind::kNoData, "there are no rows to fit",
                matrix.rows.dropped == 0 ? "The source is empty."
                                         : "Every row is dropped, through " +
                                               ListOfNames(matrix.rows.dropped_through) + ".");
  }
  // The matrix has just the features that were asked for, after the label.
  Design design = ChooseDesign(matrix, {.label = matrix.columns.front().name},
                               DatumGetBool(arguments.Get("intercept")));
  return {std::move(matrix), std::move(design)};
}

Error NeedsRows(const std::string& what, const std::string& hint) {
  return {ErrorKind::kInvalidParameter,
          what + " needs the rows again, and a matrix has only their sums", "", hint};
}

}  // namespace ufl::pg
