#include "pg/query/cofactors/parallel.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/regress/value_format.h"
#include "pg/backend/lists.h"
#include "pg/backend/workers.h"
#include "pg/query/cofactors/packed_options.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <optimizer/clauses.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

bool WorkersCanRead(const FactorizedSource& source, size_t input) {
  const InputQuery& query = *source.split().inputs[input];
  const auto is_safe = [](List* expressions) {
    return Call([&] { return max_parallel_hazard(As<Query>(expressions)); }) == PROPARALLEL_SAFE;
  };
  return source.pages(input) != nullptr && source.pages(input)->AllowsWorkers() &&
         is_safe(query.keys) && is_safe(query.values) && is_safe(query.late_filters);
}

int WorkersWanted(const CofactorJob& job) {
  const FactorizedSource& source = job.source;
  const size_t root = source.tree().front().input;
  double gain = source.Estimates(root).total_cost;
  double bytes = 1;  // Of one process, if every row of the other inputs has a key of its own.
  for (const JoinNode& node : std::span(source.tree()).subspan(1)) {
    gain -= 2 * source.Estimates(node.input).total_cost;
    bytes += source.Estimates(node.input).plan_rows *
             static_cast<double>(96 + 16 * job.spec.shape.features.size() * job.spec.folds);
  }
  // The planner's costs are for the executor, which takes several times as long over a row.
  const double starts_paid = gain / (10 * std::max(parallel_setup_cost, 0.01));
  if (starts_paid < 1 || !std::ranges::all_of(source.tree(), [&](auto& node) {
        return WorkersCanRead(source, node.input);
      })) {
    return 0;
  }
  // As the planner has it: one more worker each time that the work triples.
  const double paying = 1 + std::log(starts_paid) / std::log(3);
  // More processes than processors would only repeat the other inputs more often.
  const double processes = std::min<double>(static_cast<double>(MemoryLimitBytes()) / bytes,
                                            std::max(std::thread::hardware_concurrency(), 2U));
  return static_cast<int>(
      std::min({paying, processes - 1, static_cast<double>(max_parallel_workers_per_gather)}));
}

// The workers get the leader's query and plans, so that no name is looked up twice and all choose
// the same root. May longjmp.
const char* PackTask(const CofactorJob& job, Care care, std::span<const std::string> options) {
  List* task = lappend(lappend(NIL, job.statement.query), job.source.plans());
  for (const bool flag :
       {job.source.split().caution != Caution::kNone, care.precise, care.reduced}) {
    task = lappend(task, makeBoolean(flag));
  }
  // A text that looks like a number would not be read back as a String.
  for (const std::string& option : options)
    task = lappend(task, makeString(psprintf("=%s", option.c_str())));
  return nodeToString(task);
}

Attempt SumShare(CofactorJob& job, Care care, pg_atomic_uint64* next_blocks) {
  PageFeed* root = job.source.pages(job.source.tree().front().input);
  root->Share(next_blocks);
  Attempt attempt = job.Sum(care);
  root->Share(nullptr);
  return attempt;
}

std::string Work(const char* packed, pg_atomic_uint64* next_blocks) {
  const List* task = Call([&] { return As<List>(stringToNode(packed)); });
  int position = 0;
  const auto next = [&] { return list_nth(task, position++); };
  const Statement statement{"", As<Query>(next())};
  List* plans = As<List>(next());
  const Caution caution = boolVal(next()) ? Caution::kOnlyJoinedRows : Caution::kNone;
  const Care care{boolVal(next()), boolVal(next())};
  std::vector<std::string> texts;
  while (position < list_length(task)) texts.emplace_back(strVal(next()) + 1);
  const CofactorOptions options = UnpackOptions(texts);

  const CofactorRequest request(ColumnsOf(statement.query), options);
  CofactorJob job(statement, options, request, SplitSource(statement.query, request.split, caution),
                  plans);
  return Format<Attempt>::ToBytes(SumShare(job, care, next_blocks));
}

}  // namespace

void AddShare(Attempt share, Attempt& all) {
  all.shift_strays |= share.shift_strays;
  all.groups.Append(std::move(share.groups));
}

Attempt SumWithWorkers(CofactorJob& job, Care care) {
  const int wanted = WorkersWanted(job);
  if (wanted <= 0) return job.Sum(care);
  const size_t tables = job.source.pages(job.source.tree().front().input)->table_count();
  const std::vector<std::string> options = PackOptions(job.options);
  Workers workers("ufl_qa_cofactor_worker", wanted,
                  Call([&] { return PackTask(job, care, options); }), tables);
  Attempt all = SumShare(job, care, workers.counters());
  workers.Collect(
      [&](std::string_view bytes) { AddShare(Format<Attempt>::FromBytes(bytes), all); });
  return all;
}

}  // namespace ufl::pg

extern "C" PGDLLEXPORT void ufl_qa_cofactor_worker(dsm_segment* segment, shm_toc* contents) {
  ufl::pg::ServeAsWorker(segment, contents, ufl::pg::Work);
}
