// ufl_qa.tune, ufl_qa.workloads and ufl_qa.forget_workload.

#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/attempt.h"
#include "pg/backend/values.h"
#include "pg/catalog/locks.h"
#include "pg/catalog/model_cache.h"
#include "pg/catalog/tuning.h"
#include "pg/planner/filter_plan.h"
#include "pg/planner/true_shares.h"

extern "C" {
#include <optimizer/restrictinfo.h>
}

namespace ufl::pg {
namespace {

std::string NameOf(Oid table) {
  return Quoted(Call([&] { return get_rel_name(table); }));
}

std::string ReadWorkloadName(const Arguments& arguments) {
  std::string name = arguments.OptionalText("workload").value_or(settings.workload);
  if (name.size() >= NAMEDATALEN) {
    throw Error(ErrorKind::kInvalidParameter, "a workload's name may have at most 63 bytes");
  }
  return name;
}

class Tuner {
 public:
  Tuner(bool squared, std::optional<Oid> future, size_t queries)
      : goal_{squared, future.has_value()}, future_(future), queries_(queries) {}

  // Whether any of the query's scans taught something.
  bool Study(const std::string& query) {
    bool taught = false;
    WithoutKeepingLocks([&] {
      PlanFilter(query, std::nullopt, [&](PlannerInfo* root) {
        for (int i = 1; root != nullptr && i < root->simple_rel_array_size; ++i) {
          taught |= StudyScan(root, root->simple_rel_array[i]);
        }
      });
    });
    return taught;
  }

  void Store(const std::string& name, ResultRows& result) {
    LockToLearn([&] {
      std::vector<Oid> tables;
      for (const auto& [table, examples] : examples_) RequireOwner(tables.emplace_back(table));
      return tables;
    });
    for (const auto& [table, examples] : examples_) {
      const std::shared_ptr<const LearnedTable> learned = FindLearnedTable(table);
      if (!learned) continue;
      estimate::Workloads workloads = ReadWorkloads(table);
      estimate::Workload& workload = workloads[name];
      if (workload.goal != goal_ && workload.Seen() > 0) {
        Report(NOTICE, "workload " + Quoted(name) + " of " + NameOf(table) + " starts afresh",
               "It was tuned with another loss or future.");
      }
      if (workload.goal != goal_) workload = {goal_};
      workload.Add(examples, learned->model().weights());
      if (!StoreWorkloads(table, workloads)) {
        throw Error(ErrorKind::kLimitExceeded,
                    "the budget of " + NameOf(table) + " has no room for workload " + Quoted(name),
                    "",
                    "Erase another with ufl_qa.forget_workload, or learn with a larger budget.");
      }
      result.Add({Cell::Of(ObjectIdGetDatum(table)), static_cast<int64_t>(examples.size()),
                  int64_t{std::llround(workload.Seen())}});
    }
  }

 private:
  bool StudyScan(PlannerInfo* root, RelOptInfo* rel) {
    if (!IsPlainScan(root, rel) || rel->baserestrictinfo == NIL) return false;
    const Oid table = root->simple_rte_array[rel->relid]->relid;
    const std::shared_ptr<const LearnedTable> learned = FindLearnedTable(table);
    if (!learned) return false;
    RequireOwner(table);
    // Between queries it is not locked, and may have been altered and learned again.
    const int64_t generation = learned->description().generation();
    if (std::exchange(generations_[table], generation) != generation) truths_.erase(table);
    const std::optional<ModelledScan> scan = ModelledScan::Of(root, rel);
    if (!scan) return false;
    const ModelledScan::Reading reading = scan->ReadClauses();
    const auto opinions = scan->table().model().Survey(reading.rows, goal_.squared);
    if (!opinions) return false;
    const TrueShares& truth = TruthFor(table);
    if (truth.rows() == 0) return false;
    List* clauses = Call([&] { return get_actual_clauses(reading.read); });
    examples_[table].push_back({*opinions, truth.Of(root, rel->relid, clauses), 1 / truth.rows()});
    return true;
  }

  const TrueShares& TruthFor(Oid table) {
    if (future_ && !truths_.empty() && !truths_.contains(table)) {
      throw Error(ErrorKind::kInvalidParameter, "with future, the queries must filter one table",
                  "They filter " + NameOf(truths_.begin()->first) + " and " + NameOf(table) + ".");
    }
    // Each table that is read into memory stays there.
    const size_t queries = BytesInUse() < MemoryLimitBytes() / 4 ? queries_ : 1;
    const TrueShares& truth =
        truths_.try_emplace(table, table, future_.value_or(table), queries).first->second;
    if (future_ && truth.rows() == 0) {
      throw Error(ErrorKind::kNoData, "future table " + NameOf(*future_) + " has no rows");
    }
    return truth;
  }

  estimate::Goal goal_;
  std::optional<Oid> future_;
  size_t queries_;
  std::map<Oid, int64_t> generations_;
  std::map<Oid, TrueShares> truths_;
  std::map<Oid, std::vector<estimate::Example>> examples_;
};

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_tune) {
  RequireWritable("ufl_qa.tune()");
  const Arguments arguments(fcinfo);
  (void)arguments.Get("queries");
  const std::vector<std::string> queries = *arguments.Texts("queries");
  const std::string name = ReadWorkloadName(arguments);
  const std::optional<Datum> future = arguments.Find("future");
  Tuner tuner(arguments.Choice("loss", {"q_error", "squared"}) == 1,
              future ? std::optional(DatumGetObjectId(*future)) : std::nullopt, queries.size());
  ResultRows result(fcinfo);
  size_t idle = 0;
  for (const std::string& query : queries) idle += tuner.Study(query) ? 0 : 1;
  tuner.Store(name, result);
  if (idle > 0) {
    Report(
        idle == queries.size() ? WARNING : NOTICE,
        std::to_string(idle) + " of " + std::to_string(queries.size()) + " queries taught nothing",
        "Weights matter only where a model reads clauses on two or more columns or elements.");
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_workloads) {
  const Oid table = DatumGetObjectId(Arguments(fcinfo).Get("relation"));
  ResultRows result(fcinfo);
  if (!Owns(table)) LockToReadAll(table);
  for (const auto& [name, workload] : ReadWorkloads(table)) {
    result.Add({name, std::string(workload.goal.squared ? "squared" : "q_error"),
                Cell::Of(BoolGetDatum(workload.goal.future)),
                int64_t{std::llround(workload.Seen())}});
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_forget_workload) {
  RequireWritable("ufl_qa.forget_workload()");
  const Arguments arguments(fcinfo);
  const Oid table = DatumGetObjectId(arguments.Get("relation"));
  const std::string name = arguments.Text("workload");
  LockToLearn([&] {
    RequireOwner(table);
    return std::vector{table};
  });
  estimate::Workloads workloads = ReadWorkloads(table);
  if (workloads.erase(name) == 0) {
    throw Error(ErrorKind::kInvalidParameter, NameOf(table) + " has no workload " + Quoted(name));
  }
  (void)StoreWorkloads(table, workloads);  // They only shrink.
  PG_RETURN_VOID();
}

}  // namespace ufl::pg
