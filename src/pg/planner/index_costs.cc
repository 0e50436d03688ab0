#include <algorithm>
#include <optional>
#include <utility>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/planner/index_costs.h"

extern "C" {
#include <access/amapi.h>
}

namespace ufl::pg {
namespace {

// An access method multiplies its clauses' cached selectivities, some leading ones or all. So for
// the time of its call, one clause of each index column carries that column's selectivity given the
// columns before it. The others pass for pseudoconstant, which counts as 1 and keeps two bounds
// from being paired up as a range.
struct Seed {
  // Once to plant it, and once more to restore the clause.
  void Swap() {
    std::swap(clause->norm_selec, selectivity);
    std::swap(clause->pseudoconstant, pseudoconstant);
  }

  RestrictInfo* clause;
  double selectivity;
  bool pseudoconstant;
};

struct ColumnClauses {
  List* written = NIL;  // As the query has them.
  List* indexed = NIL;  // As the access method gets them.
  bool lossy = false;
};

// May longjmp.
ColumnClauses ClausesOn(const IndexPath& path, int column) {
  ColumnClauses clauses;
  for (int i = 0; i < list_length(path.indexclauses); ++i) {
    const IndexClause& clause = *list_nth_node(IndexClause, path.indexclauses, i);
    if (clause.indexcol != column) continue;
    clauses.written = lappend(clauses.written, clause.rinfo);
    clauses.indexed = list_concat(clauses.indexed, clause.indexquals);
    clauses.lossy |= clause.lossy;
  }
  return clauses;
}

// May longjmp.
List* AddSeeds(List* seeds, List* clauses, double selectivity) {
  for (int i = 0; i < list_length(clauses); ++i) {
    auto* seed = As<Seed>(palloc(sizeof(Seed)));
    *seed = {list_nth_node(RestrictInfo, clauses, i), selectivity, i > 0};
    seeds = lappend(seeds, seed);
  }
  return seeds;
}

// Columns with a clause that the model cannot read, a join's for one, keep their own estimates.
List* ChooseSeeds(PlannerInfo* root, const IndexPath& path) {
  const std::optional<ModelledScan> scan = ModelledScan::ForPlanner(root, path.indexinfo->rel);
  if (!scan) return NIL;
  List* seeds = NIL;
  List* read = NIL;
  estimate::Predicate rows = estimate::Predicate::EveryRow();
  double share_before = 1;
  for (int column = 0; column < path.indexinfo->nkeycolumns && share_before > 0; ++column) {
    const ColumnClauses clauses = Call([&] { return ClausesOn(path, column); });
    if (clauses.written == NIL || clauses.lossy) continue;
    std::optional<estimate::Predicate> narrowed = scan->NarrowByAll(rows, clauses.written);
    if (!narrowed) continue;
    rows = std::move(*narrowed);
    read = Call([&] { return list_concat(read, clauses.written); });
    const double share = std::min(scan->Selectivity(rows, read), share_before);
    seeds = Call([&] { return AddSeeds(seeds, clauses.indexed, share / share_before); });
    share_before = share;
  }
  return seeds;
}

amcostestimate_function StockCostFunction(const IndexOptInfo& index) {
  IndexAmRoutine* method = GetIndexAmRoutineByAmId(index.relam, false);
  const amcostestimate_function function = method->amcostestimate;
  pfree(method);
  return function;
}

void EstimateIndexCost(PlannerInfo* root, IndexPath* path, double loops, Cost* startup, Cost* total,
                       Selectivity* selectivity, double* correlation, double* pages) {
  List* seeds = path->indexclauses == NIL ? NIL : Enter([&] { return ChooseSeeds(root, *path); });
  RelOptInfo* rel = path->indexinfo->rel;
  List* statistics = rel->statlist;
  if (seeds != NIL) rel->statlist = NIL;  // Extended statistics would take precedence.
  for (int i = 0; i < list_length(seeds); ++i) As<Seed>(list_nth(seeds, i))->Swap();
  StockCostFunction (*path->indexinfo)(root, path, loops, startup, total, selectivity, correlation,
                                       pages);
  for (int i = list_length(seeds); i-- > 0;) As<Seed>(list_nth(seeds, i))->Swap();
  rel->statlist = statistics;
}

}  // namespace

void UseLearnedIndexCosts(RelOptInfo* rel) {
  using Stored = decltype(IndexOptInfo::amcostestimate);
  for (int i = 0; i < list_length(rel->indexlist); ++i) {
    IndexOptInfo& index = *list_nth_node(IndexOptInfo, rel->indexlist, i);
    // A partial index's predicate is multiplied in out of our reach. Another extension's cost
    // function is that extension's business.
    if (index.indpred == NIL &&
        index.amcostestimate == reinterpret_cast<Stored>(StockCostFunction(index))) {
      index.amcostestimate = reinterpret_cast<Stored>(EstimateIndexCost);
    }
  }
}

}  // namespace ufl::pg
