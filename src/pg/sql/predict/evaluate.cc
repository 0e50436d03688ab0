// evaluate: a model's error on other rows.

#include "core/regress/predict/evaluation.h"
#include "pg/query/lineage.h"
#include "pg/sql/predict/application.h"
#include "pg/sql/predict/scorer.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

// Asks for what the model needs, by the source's own names.
CofactorOptions OptionsFor(const Model& model, const Query* query) {
  const std::vector<SourceColumn> columns = ColumnsOf(query);
  const std::vector<Lineage> lineages = TraceOutputs(query);
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &SourceColumn::name);
  CofactorOptions options;
  const auto name_of = [&](const Column& column) {
    const size_t at = MatchColumn(model, column.name, names);
    CheckLineage(column, lineages[at].same);
    if (column.IsCategorical()) {
      options.categorical.push_back(names[at]);
    } else {
      CheckNumberType(column, Call([&] { return getBaseType(columns[at].type); }));
    }
    return names[at];
  };

  options.features.label = name_of(model.label);
  std::vector<std::string>& features = options.features.features.emplace();
  const Predictor predictor(model);
  for (const Effect& effect : predictor.effects()) {
    const std::string first = name_of(model.columns[effect.columns[0]]);
    if (effect.columns.size() == 1) {
      features.push_back(first);
    } else {
      options.features.interactions.push_back(first + ":" +
                                              name_of(model.columns[effect.columns[1]]));
    }
  }
  return options;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_evaluate) {
  if (PG_ARGISNULL(0)) PG_RETURN_NULL();
  const Arguments arguments(fcinfo);
  const auto model = FromDatum<Model>(arguments.Get("model"));
  Evaluation result;
  {
    const ScratchContext scratch;
    const Statement statement = ParseStatement(arguments.Text("source"));
    CofactorOptions options = OptionsFor(model, statement.query);
    options.weights = arguments.OptionalText("weights");
    WithJob(statement, options, [&](CofactorJob& job) {
      Apply(model, job, [&](JoinWalk& walk, const Application& application) {
        result = Evaluate(walk, application);
      });
    });
  }
  return RowDatum(fcinfo, {result.rows_used, result.rows_dropped, result.rows_unseen, result.rmse,
                           result.r_squared});
}

}  // namespace ufl::pg
