#include "pg/sql/predict/application.h"

#include <map>

#include "pg/backend/values.h"
#include "pg/sql/predict/scorer.h"

namespace ufl::pg {

void Apply(const Model& model, CofactorJob& job,
           FunctionRef<void(JoinWalk&, const Application&)> use) {
  const std::vector<std::string> names = ColumnNames(job.spec.shape);
  std::vector<size_t> columns(model.columns.size());
  std::map<size_t, LevelMatcher> matchers;
  const Predictor predictor(model);
  for (const size_t c : predictor.columns()) {
    columns[c] = MatchColumn(model, model.columns[c].name, names);
    if (model.columns[c].IsCategorical()) matchers.try_emplace(c, model.columns[c], TEXTOID);
  }
  const auto find_level = [&](size_t c, uint32_t code) {
    return matchers.at(c).Find(TextDatum(job.source.LevelText(job.spec.places[columns[c]], code)));
  };
  JoinWalk walk(job.tree(), job.sources());
  if (job.MustReduce()) {
    job.MakeRepeatable();
    walk.Reduce();
  }
  use(walk, {model, job.spec, columns, find_level});
}

}  // namespace ufl::pg
