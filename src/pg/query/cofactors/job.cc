#include "pg/query/cofactors/job.h"

#include "core/regress/groups.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/parallel.h"
#include "pg/query/cofactors/sql/sum_in_sql.h"

namespace ufl::pg {
namespace {

SourceCofactors Run(CofactorJob& job) {
  double input_rows = 0;
  for (const JoinNode& node : job.source.tree())
    input_rows += job.source.Estimates(node.input).plan_rows;
  const Care first{
      .precise = NeedsPrecision(job.spec, input_rows),
      .reduced = job.source.split().caution != Caution::kNone && job.source.tree().size() > 1};
  std::vector<Group> groups = SumWithEnoughCare(first, [&](Care care) {
    Attempt attempt = job.view ? job.Sum(care) : SumWithWorkers(job, care);
    attempt.groups = MergeGroups(std::move(attempt.groups), job.request.group_columns, kLevelOrder,
                                 job.spec.max_terms);
    return attempt;
  });
  job.source.Close();
  return {job.request.group_columns, std::move(groups)};
}

SourceCofactors RunByMethod(const Statement& statement, const CofactorOptions& options) {
  const CofactorRequest request(ColumnsOf(statement.query), options);
  if (options.method == Method::kSql) return {request.group_columns, SumInSql(statement, request)};
  SourceCofactors result;
  WithLeastCaution(statement.query, request.split, [&](const Split& split) {
    CofactorJob job(statement, options, request, split);
    if (options.method == Method::kMaterialized)
      job.view.emplace(job.source.tree(), job.source.sources());
    result = Run(job);
  });
  return result;
}

}  // namespace

CofactorJob::CofactorJob(const Statement& statement, const CofactorOptions& options,
                         const CofactorRequest& request, const Split& split, List* plans)
    : statement(statement),
      options(options),
      request(request),
      source(statement, split, request.uses, plans),
      spec(request.SpecAt(split.places)) {}

Attempt CofactorJob::Sum(Care care) {
  const auto name = [&](Place place, uint32_t code) { return source.LevelText(place, code); };
  if (view) return SumCofactors(view->tree(), view->sources(), spec, care, name, kLevelOrder);
  if (care.reduced) source.MakeRootRepeatable();
  return SumCofactors(source.tree(), source.sources(), spec, care, name, kLevelOrder);
}

SourceCofactors ComputeCofactors(const std::string& source, const CofactorOptions& options) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(source);
  const Progress progress;
  SourceCofactors result;
  ReadOnly([&] { result = RunByMethod(statement, options); });
  return result;
}

}  // namespace ufl::pg
