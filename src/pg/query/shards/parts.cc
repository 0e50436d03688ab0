#include "pg/query/shards/parts.h"

#include <algorithm>

#include "pg/backend/foreign_scans.h"
#include "pg/backend/lists.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <foreign/foreign.h>
#include <parser/parsetree.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// The functions down to NameOf() may longjmp.

List* Leaves(PlanState* node) {
  if (!IsA(node, AppendState) || node->plan->initPlan != NIL) return lappend(NIL, node);
  const auto* append = As<AppendState>(node);
  List* leaves = NIL;
  for (PlanState* child : std::span(append->appendplans, append->as_nplans))
    leaves = list_concat(leaves, Leaves(child));
  return leaves;
}

const char* NameOf(::Plan* leaf, const PlannedStmt* plan) {
  if (IsA(leaf, SeqScan) || IsA(leaf, IndexScan) || IsA(leaf, IndexOnlyScan) ||
      IsA(leaf, BitmapHeapScan)) {
    return get_rel_name(rt_fetch(As<Scan>(leaf)->scanrelid, plan->rtable)->relid);
  }
  const char* names = nullptr;
  for (const int index :
       Members(IsA(leaf, ForeignScan) ? As<ForeignScan>(leaf)->fs_relids : nullptr)) {
    const RangeTblEntry* entry = rt_fetch(index, plan->rtable);
    if (entry->rtekind != RTE_RELATION) continue;
    const char* name = get_rel_name(entry->relid);
    names = names == nullptr ? name : psprintf("%s, %s", names, name);
  }
  return names != nullptr ? names : "(query)";
}

Part Describe(PlanState* node, const PlannedStmt* plan) {
  ::Plan* leaf = node->plan;
  Part part{leaf, Call([&] { return NameOf(leaf, plan); }), leaf->plan_rows};
  if (!Call([&] { return IsShardScan(leaf); })) {
    if (Call([&] { return WatchShards(node); }) != NIL)
      part.why_fetched = "its plan does more than scan foreign tables";
    return part;
  }
  const auto* scan = As<ForeignScan>(leaf);
  part.shard = {scan->fs_server, MappedUser(scan, plan),
                Call([&] { return GetForeignServer(scan->fs_server)->servername; })};
  part.why_fetched = plan->subplans != NIL || scan->fdw_exprs != NIL ? "it depends on a subquery"
                                                                     : WriteScan(scan, part.sql);
  return part;
}

}  // namespace

PlannedStmt* WithAppended(const PlannedStmt* plan, List* nodes) {
  Append* append = MakeAppend(nodes);
  append->plan.targetlist = Nth<::Plan>(nodes, 0)->targetlist;
  for (const auto* node : Each<::Plan>(nodes)) append->plan.total_cost += node->total_cost;
  PlannedStmt* changed = New(*plan);
  changed->planTree = &append->plan;
  return changed;
}

PlannedStmt* InputParts::PlanOf(std::span<const Part* const> some) const {
  return Call([&] {
    List* nodes = NIL;
    double rows = 0;
    for (const Part* part : some) {
      nodes = lappend(nodes, part->plan);
      rows += part->rows;
    }
    PlannedStmt* appended = WithAppended(plan, nodes);
    appended->planTree->plan_rows = rows;
    return appended;
  });
}

bool ReadsForeignTable(const PlannedStmt* plan) {
  return std::ranges::any_of(Each<RangeTblEntry>(plan->rtable), [](auto* entry) {
    return entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_FOREIGN_TABLE;
  });
}

// Starting the plan, as EXPLAIN does, prunes by what only the executor knows, such as now().
InputParts PartsOf(PlannedStmt* plan) {
  InputParts input{plan};
  if (!ReadsForeignTable(plan)) return input;
  QueryDesc* started = Call([&] {
    QueryDesc* run = CreateQueryDesc(plan, "", GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
                                     nullptr, nullptr, 0);
    ExecutorStart(run, EXEC_FLAG_EXPLAIN_ONLY);
    return run;
  });
  for (PlanState* leaf : Each<PlanState>(Call([&] { return Leaves(started->planstate); })))
    input.parts.push_back(Describe(leaf, plan));
  Call([&] {
    ExecutorEnd(started);
    FreeQueryDesc(started);
  });
  const auto is_local = [](auto& part) { return !part.IsOnShard() && part.why_fetched.empty(); };
  if (std::ranges::all_of(input.parts, is_local)) input.parts.clear();
  return input;
}

}  // namespace ufl::pg
