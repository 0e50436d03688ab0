#include "pg/query/cofactors/job.h"

#include "core/regress/groups.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/parallel.h"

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
    Attempt attempt = SumWithWorkers(job, care);
    attempt.groups = MergeGroups(std::move(attempt.groups), job.request.group_columns, kLevelOrder,
                                 job.spec.max_terms);
    return attempt;
  });
  job.source.Close();
  return {job.request.group_columns, std::move(groups)};
}

// Reducing the inputs first would double the cost of every source that has an expression. So this
// evaluates them for all rows, and takes care only if one fails.
SourceCofactors RunHopefully(const Statement& statement, const CofactorOptions& options) {
  const CofactorRequest request(ColumnsOf(statement.query), options);
  const auto run = [&](const Split& split) {
    CofactorJob job(statement, options, request, split);
    return Run(job);
  };
  const Split split = SplitSource(statement.query, request.split, Caution::kNone);
  if (!split.may_fail_needlessly) return run(split);
  try {
    SourceCofactors result;
    InSubtransaction([&] { result = run(split); });
    return result;
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
  }
  return run(SplitSource(statement.query, request.split, Caution::kOnlyJoinedRows));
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
  if (care.reduced) source.MakeRootRepeatable();
  const auto name = [&](Place place, uint32_t code) { return source.LevelText(place, code); };
  return SumCofactors(source.tree(), source.sources(), spec, care, name, kLevelOrder);
}

SourceCofactors ComputeCofactors(const std::string& source, const CofactorOptions& options) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(source);
  const Progress progress;
  SourceCofactors result;
  ReadOnly([&] { result = RunHopefully(statement, options); });
  return result;
}

}  // namespace ufl::pg
