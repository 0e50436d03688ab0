// best_subsets.

#include <algorithm>

#include "core/regress/inference.h"
#include "core/regress/least_squares.h"
#include "core/regress/select/subsets.h"
#include "pg/sql/fit_request.h"

namespace ufl::pg {
namespace {

constexpr int kMostModels = 100'000;

size_t ReadTop(const Arguments& arguments) {
  const int top = DatumGetInt32(arguments.Get("top"));
  if (top >= 1 && top <= kMostModels) return top;
  throw Error(ErrorKind::kInvalidParameter,
              "top must lie between 1 and " + std::to_string(kMostModels));
}

// Without `maybe`, all other features are.
void AskForFeatures(const std::vector<std::string>& sure,
                    std::optional<std::vector<std::string>> maybe, FeatureOptions& options) {
  if (!maybe) return;
  CheckMaybeCount(maybe->size());
  maybe->insert(maybe->begin(), sure.begin(), sure.end());
  std::erase_if(*maybe, [&](auto& name) { return std::ranges::count(options.interactions, name); });
  options.features = std::move(maybe);
}

// So that too many are refused before the rows are read.
void CheckSourceWidth(const FitRequest& request, size_t sure) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(request.arguments.Text("source"));
  const CofactorRequest source(ColumnsOf(statement.query), request.options);
  const size_t features = source.shape.features.size() - 1;  // The label is one too.
  CheckMaybeCount(features - std::min(sure, features));
}

std::vector<std::string> FeatureNames(const CofactorMatrix& matrix, const Design& design) {
  std::vector<std::string> names;
  for (const size_t feature : design.features) names.push_back(matrix.FeatureName(feature));
  return names;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_best_subsets) {
  FitRequest request(fcinfo);
  const Criterion criterion = ReadCriterion(request.arguments);
  const size_t top = ReadTop(request.arguments);
  const auto sure_names = request.arguments.Texts("sure").value_or(std::vector<std::string>());
  AskForFeatures(sure_names, request.arguments.Texts("maybe"), request.options.features);
  if (!request.is_matrix) CheckSourceWidth(request, sure_names.size());
  const FitProblem problem = request.Read();
  const std::vector<std::string> names = FeatureNames(problem.matrix, problem.design);
  std::vector<size_t> sure;
  for (const std::string& name : sure_names)
    sure.push_back(problem.design.features[FindColumn(names, name, "sure")]);

  ResultRows rows(fcinfo);
  for (const Design& design : BestSubsets(problem.matrix, problem.design, sure, criterion, top)) {
    const ScratchContext scratch;
    const Model model = FitLeastSquares(problem.matrix, design);
    const Summary summary = Summarize(model);
    rows.Add({Cell::Of(TextArrayDatum(FeatureNames(problem.matrix, design))), summary.aic,
              summary.bic, summary.adj_r_squared, Cell::Of(ToDatum(model))});
  }
  NoteDroppedRows(problem.matrix.rows);
  return 0;
}

}  // namespace ufl::pg
