#include <algorithm>
#include <optional>
#include <utility>

#include "pg/catalog/model_cache.h"

#include "pg/backend/attempt.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/backend/versions.h"
#include "pg/catalog/access.h"
#include "pg/planner/modelled_scan.h"
#include "pg/planner/observations.h"
#include "pg/planner/observer.h"
#include "pg/query/clause_reader.h"

extern "C" {
#include <access/parallel.h>
#include <access/xact.h>
#include <executor/executor.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace ufl::pg {
namespace {

ExecutorStart_hook_type next_start = nullptr;
ExecutorEnd_hook_type next_end = nullptr;

// Takes the place of a node's instrumentation, which is how the node's function finds it. The node
// is the scan, or the Gather above a parallel one.
struct Watch {
  Instrumentation counters;
  ExecProcNodeMtd run;
  PlanState* scan;
  Oid table;
  double table_rows;
  bool squared;
  estimate::Opinions opinions;
  // The node's rows, once it has returned them all.
  std::optional<double> rows;
};

Watch& WatchOf(PlanState* node) { return *reinterpret_cast<Watch*>(node->instrument); }

TupleTableSlot* RunWatched(PlanState* node) {
  Watch& watch = WatchOf(node);
  TupleTableSlot* row = watch.run(node);
  if (TupIsNull(row) && !watch.rows) watch.rows = watch.counters.tuplecount;
  return row;
}

// Not inside a SECURITY DEFINER function, whose caller would choose what the owner teaches.
bool MayTeach(Oid table) {
  return GetUserId() == GetOuterUserId() && Owns(table) && MayReadAll(table) &&
         FindLearnedTable(table, std::set<AttrNumber>());
}

// All that a scan's rows have passed; NIL for any other node. May longjmp.
List* ClausesOf(const PlanState* node) {
  Plan* plan = node->plan;
  switch (nodeTag(plan)) {
    case T_SeqScan:
      return plan->qual;
    case T_BitmapHeapScan:
      return list_concat_copy(plan->qual, As<BitmapHeapScan>(plan)->bitmapqualorig);
    case T_IndexScan: {
      // The plan omits the clauses that a partial index implies.
      Relation index = reinterpret_cast<const IndexScanState*>(node)->iss_RelationDesc;
      if (RelationGetIndexPredicate(index) != NIL) return NIL;
      return list_concat_copy(plan->qual, As<IndexScan>(plan)->indexqualorig);
    }
    case T_IndexOnlyScan: {
      Relation index = reinterpret_cast<const IndexOnlyScanState*>(node)->ioss_RelationDesc;
      if (RelationGetIndexPredicate(index) != NIL) return NIL;
      const auto& scan = *As<IndexOnlyScan>(plan);
      return As<List>(ReplaceColumns(As<Node>(list_concat_copy(plan->qual, scan.recheckqual)),
                                     INDEX_VAR, nullptr, scan.indextlist));
    }
    default:
      return NIL;
  }
}

// Enough of a planner for the clause reader to evaluate parameters with. May longjmp.
PlannerInfo* StandInPlanner(const EState* state) {
  PlannerInfo* root = makeNode(PlannerInfo);
  root->glob = makeNode(PlannerGlobal);
  root->glob->boundParams = state->es_param_list_info;
  return root;
}

// The members are asked now, since a function's variables may have other values at the end.
void StartWatching(PlanState* node, PlanState* scan) {
  if (node->ExecProcNodeReal == RunWatched) return;  // Several nodes can share one subplan.
  List* clauses = Call([&] { return ClausesOf(scan); });
  if (clauses == NIL || node->instrument == nullptr) return;
  Relation relation = reinterpret_cast<ScanState*>(scan)->ss_currentRelation;
  const Oid table = RelationGetRelid(relation);
  const Index number = As<Scan>(scan->plan)->scanrelid;
  const std::shared_ptr<const LearnedTable> learned =
      FindLearnedTable(table, ColumnsOf(clauses, number));
  if (!learned || !MayTeach(table)) return;
  const estimate::Goal goal = learned->workload() ? learned->workload()->goal : estimate::Goal();
  const estimate::Model& model = learned->model();
  const ClauseReader reader(Call([&] { return StandInPlanner(node->state); }), number,
                            learned->columns(), model);
  // Reading evaluates operands that the query itself may never reach, as in $1 > 0 AND a < 9 / $1.
  std::optional<estimate::Predicate> rows;
  if (!Attempt([&] { rows = reader.ReadAll(clauses); })) return;
  const auto opinions = rows && !goal.future ? model.Survey(*rows, goal.squared) : std::nullopt;
  if (!opinions || (opinions->evidence.seen >= 1 && !goal.squared)) return;
  const double growth = static_cast<double>(PageCount(relation)) /
                        std::max(learned->description()->baseline()->pages(), 1U);
  const Watch watch{*node->instrument,           node->ExecProcNodeReal, scan,     table,
                    model.table_rows() * growth, goal.squared,           *opinions};
  node->instrument =
      &As<Watch>(Call([&] {
         return new (MemoryContextAlloc(node->state->es_query_cxt, sizeof watch)) Watch(watch);
       }))->counters;
  node->ExecProcNodeReal = RunWatched;
}

bool IsGather(const PlanState* node) {
  return IsA(node, GatherState) || IsA(node, GatherMergeState);
}

// Finds the scans whose count is whole once they end. `again` is a node that may return to a row
// that it has passed. May longjmp.
bool FindScans(PlanState* node, PlanState** again) {
  if (IsGather(node)) {
    // Under any other node, a worker may abandon its part of the scan.
    PlanState* scan = outerPlanState(node);
    while (IsA(scan, AggState) || IsA(scan, SortState)) scan = outerPlanState(scan);
    if (scan->plan->parallel_aware) EnterIfMemoryAllows([&] { StartWatching(node, scan); });
    return false;
  }
  if (node != *again) EnterIfMemoryAllows([&] { StartWatching(node, node); });
  PlanState* below = IsA(node, MergeJoinState)                  ? innerPlanState(node)
                     : node == *again && IsA(node, ResultState) ? outerPlanState(node)
                                                                : nullptr;
  return planstate_tree_walker(node, AsWalker(FindScans), &below);
}

// May longjmp.
bool CollectScans(PlanState* node, void* context) {
  if (node->ExecProcNodeReal != RunWatched) {
    return planstate_tree_walker(node, AsWalker(CollectScans), context);
  }
  Watch& watch = WatchOf(node);
  if (!watch.rows || watch.table_rows <= 0) return false;
  double rows = *std::exchange(watch.rows, std::nullopt);
  if (IsGather(node)) {
    // Workers report as they are shut down, with the sum of all their runs.
    if (watch.counters.nloops + (watch.counters.running ? 1 : 0) > 1) return false;
    ExecShutdownNode(node);
    rows = watch.scan->instrument->ntuples + watch.scan->instrument->tuplecount;
  }
  EnterIfMemoryAllows([&] {
    AddObservation(watch.table, watch.squared,
                   {watch.opinions, std::min(rows / watch.table_rows, 1.0), 1 / watch.table_rows});
  });
  return false;
}

bool MayWrite() { return !XactReadOnly && !RecoveryInProgress() && !IsParallelWorker(); }

bool ScansTableToTeach(const PlannedStmt* plan) {
  return std::ranges::any_of(Each<RangeTblEntry>(plan->rtable), [](const RangeTblEntry* entry) {
    return entry->rtekind == RTE_RELATION && MayTeach(entry->relid);
  });
}

void OnStart(QueryDesc* query, int flags) {
  bool watches = false;
  if (settings.observe && query->operation == CMD_SELECT && MayWrite() && !IsInParallelMode() &&
      (flags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_BACKWARD)) == 0) {
    EnterIfMemoryAllows([&] { watches = ScansTableToTeach(query->plannedstmt); });
  }
  if (watches) query->instrument_options |= INSTRUMENT_ROWS;
  (next_start != nullptr ? next_start : standard_ExecutorStart)(query, flags);
  if (!watches) return;
  MemoryContext outer = MemoryContextSwitchTo(query->estate->es_query_cxt);
  PlanState* again = nullptr;
  FindScans(query->planstate, &again);
  MemoryContextSwitchTo(outer);
}

void OnEnd(QueryDesc* query) {
  if (settings.observe && query->instrument_options != 0 && MayWrite()) {
    CollectScans(query->planstate, nullptr);
  }
  (next_end != nullptr ? next_end : standard_ExecutorEnd)(query);
}

void OnTransactionEvent(XactEvent event, void*) {
  if (event == XACT_EVENT_PRE_COMMIT && MayWrite()) Enter([] { StoreObservations(); });
  if (event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE) DropUncommittedObservations();
}

void OnSubtransactionEvent(SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
  if (event == SUBXACT_EVENT_ABORT_SUB) DropUncommittedObservations();
}

}  // namespace

void InstallObserver() {
  next_start = std::exchange(ExecutorStart_hook, OnStart);
  next_end = std::exchange(ExecutorEnd_hook, OnEnd);
  RegisterXactCallback(OnTransactionEvent, nullptr);
  RegisterSubXactCallback(OnSubtransactionEvent, nullptr);
}

}  // namespace ufl::pg
