#include "pg/query/cofactors/job.h"

#include <utility>

#include "core/regress/folds.h"
#include "core/regress/groups.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/fold_row.h"
#include "pg/query/cofactors/parallel.h"
#include "pg/query/cofactors/sql/sum_in_sql.h"
#include "pg/query/shards/sums.h"

namespace ufl::pg {

CofactorJob::CofactorJob(const Statement& statement, const CofactorOptions& options,
                         const CofactorRequest& request, const Split& split, List* plans)
    : statement(statement),
      options(options),
      request(request),
      source(statement, split, request.uses, plans),
      spec(request.SpecAt(split.places)) {}

CofactorJob::CofactorJob(CofactorJob& whole, size_t input, PlannedStmt* part)
    : statement(whole.statement),
      options(whole.options),
      request(whole.request),
      source(whole.source, input, part),
      spec(whole.spec) {}

CofactorJob::~CofactorJob() = default;

void CofactorJob::Close() {
  if (shards_) shards_->Close();
  source.Close();
}

Attempt CofactorJob::Sum(Care care) {
  const auto name = [&](Place place, uint32_t code) { return source.LevelText(place, code); };
  if (care.reduced) MakeRepeatable();
  return SumCofactors(tree(), sources(), spec, care, name, kLevelOrder);
}

ShardSums* CofactorJob::Shards() {
  if (!std::exchange(has_asked_shards_, true) && !view) shards_ = ShardSums::For(*this);
  return shards_.get();
}

Attempt CofactorJob::SumOnce(Care care) {
  care.reduced |= MustReduce();
  Attempt attempt = view ? Sum(care) : Shards() ? Shards()->Sum(care) : SumWithWorkers(*this, care);
  attempt.groups.Merge(request.group_columns, kLevelOrder, spec.max_terms);
  return attempt;
}

Groups CofactorJob::SumAll() {
  double input_rows = Shards() ? Shards()->rows() : 0;
  for (const JoinNode& node : source.tree()) input_rows += source.Estimates(node.input).plan_rows;
  const Care first{.precise = options.precise || NeedsPrecision(spec, input_rows),
                   .reduced = MustReduce()};
  Groups groups = SumWithEnoughCare(first, [&](Care care) { return SumOnce(care); });
  folds_are_lumpy =
      !options.fold_row.empty() && AreLumpy(groups, options.features.label.has_value());
  return groups;
}

namespace {

// Returns whether the folds that it chose were lumpy.
bool RunJob(Statement statement, CofactorOptions options, FunctionRef<void(CofactorJob&)> body) {
  bool lumpy = false;
  if (options.folds > 1 && !options.fold_by && options.fold_row.empty())
    statement.query = WithFoldRow(statement.query, options);
  const CofactorRequest request(ColumnsOf(statement.query), options);
  const Progress progress;
  ReadOnly([&] {
    WithLeastCaution(statement.query, request.split, [&](const Split& split) {
      CofactorJob job(statement, options, request, split);
      if (options.method == Method::kMaterialized)
        job.view.emplace(job.source.tree(), job.source.sources());
      body(job);
      lumpy = job.folds_are_lumpy;
      job.Close();
    });
  });
  return lumpy;
}

}  // namespace

void WithJob(Statement statement, CofactorOptions options, FunctionRef<void(CofactorJob&)> body) {
  if (!RunJob(statement, options, body)) return;
  options.folds_by_position = true;
  RunJob(statement, std::move(options), body);
}

void RefuseInSql(const CofactorOptions& options, const std::string& option) {
  if (options.method != Method::kSql) return;
  throw Error(ErrorKind::kNotSupported, option + " cannot be combined with method => 'sql'", "",
              "Use the default method, or 'materialized'.");
}

Group SourceCofactors::Take(size_t index) {
  Group group = groups.Take(index);
  NoteLineage(outputs, group.cofactors);
  return group;
}

SourceCofactors ComputeCofactors(const std::string& source, const CofactorOptions& options) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(source);
  SourceCofactors result;
  if (options.method == Method::kSql) {
    if (options.folds > 1) RefuseInSql(options, "cross-validation");
    const CofactorRequest request(ColumnsOf(statement.query), options);
    const Progress progress;
    ReadOnly([&] { result = {request.group_columns, SumInSql(statement, request)}; });
  } else {
    WithJob(statement, options, [&](CofactorJob& job) {
      result = {job.request.group_columns, job.SumAll()};
    });
  }
  result.outputs = TraceOutputs(statement.query);
  return result;
}

}  // namespace ufl::pg
