#include <algorithm>
#include <optional>
#include <utility>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/planner/index_costs.h"

extern "C" {
#include <access/amapi.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

constexpr double kLeastShare = 1e-12;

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

// What is put in place for one call of the access method.
struct Seeds {
  List* clauses = NIL;
  // Whether they include the share of a partial index's predicate.
  bool hold_predicate = false;
  // If not, by how much PostgreSQL's selectivity for that is off.
  double correction = 1;
};

// While CreateIndexPaths runs.
struct Collection {
  static inline Collection* innermost = nullptr;

  const RelOptInfo* rel;
  List* paths = NIL;
  Collection* outer = std::exchange(innermost, this);
  ~Collection() { innermost = outer; }
};

struct ColumnClauses {
  // As the query has them, unless the index tests less than that.
  List* tested = NIL;
  // As the access method gets them.
  List* indexed = NIL;
};

// May longjmp.
ColumnClauses ClausesOn(const IndexPath& path, int column) {
  ColumnClauses clauses;
  for (const IndexClause* clause : Each<IndexClause>(path.indexclauses)) {
    if (clause->indexcol != column) continue;
    clauses.tested = clause->lossy ? list_concat(clauses.tested, clause->indexquals)
                                   : lappend(clauses.tested, clause->rinfo);
    clauses.indexed = list_concat(clauses.indexed, clause->indexquals);
  }
  return clauses;
}

// The part of a partial index's predicate that the path's clauses don't imply. May longjmp.
List* PredicateOf(PlannerInfo* root, const IndexPath& path) {
  if (path.indexinfo->indpred == NIL) return NIL;
  List* indexed = get_quals_from_indexclauses(path.indexclauses);
  List* all = add_predicate_to_index_quals(path.indexinfo, indexed);
  return AsRestrictions(root, list_truncate(all, list_length(all) - list_length(indexed)));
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
Seeds ChooseSeeds(PlannerInfo* root, const IndexPath& path) {
  const std::optional<ModelledScan> scan = ModelledScan::ForPlanner(root, path.indexinfo->rel);
  if (!scan) return {};
  Seeds seeds;
  List* known = Call([&] { return PredicateOf(root, path); });
  const ModelledScan::Estimate predicate = scan->EstimateOf(known);
  const bool knows_predicate = known != NIL && predicate.unread == NIL;
  if (knows_predicate) {
    seeds.correction = predicate.share / std::max(scan->StockSelectivity(known), kLeastShare);
  } else {
    known = NIL;
  }
  double share_before = knows_predicate ? predicate.share : 1;
  for (int column = 0; column < path.indexinfo->nkeycolumns && share_before > 0; ++column) {
    const ColumnClauses clauses = Call([&] { return ClausesOn(path, column); });
    if (clauses.tested == NIL) continue;
    List* with_column = Call([&] { return list_concat_copy(known, clauses.tested); });
    const ModelledScan::Estimate estimate = scan->EstimateOf(with_column);
    if (estimate.unread != NIL) continue;
    const double share = std::min(estimate.share, share_before);
    // A B-tree bounds its scan by the leading columns alone, so only the first can carry this.
    const bool carries = knows_predicate && column == 0;
    const double seed = carries ? share : share / share_before;
    seeds.clauses = Call([&] { return AddSeeds(seeds.clauses, clauses.indexed, seed); });
    seeds.hold_predicate |= carries;
    known = with_column;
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
  IndexOptInfo& index = *path->indexinfo;
  RelOptInfo* rel = index.rel;
  if (Collection* open = Collection::innermost; open != nullptr && open->rel == rel) {
    open->paths = lappend(open->paths, path);
  }
  const bool filters = path->indexclauses != NIL || index.indpred != NIL;
  Seeds seeds;
  if (filters) EnterIfMemoryAllows([&] { seeds = ChooseSeeds(root, *path); });
  List* statistics = rel->statlist;
  List* predicate = index.indpred;
  if (seeds.clauses != NIL) rel->statlist = NIL;  // Extended statistics would take precedence.
  if (seeds.hold_predicate) index.indpred = NIL;
  for (Seed* seed : Each<Seed>(seeds.clauses)) seed->Swap();
  StockCostFunction(index)(root, path, loops, startup, total, selectivity, correlation, pages);
  for (Seed* seed : Each<Seed>(seeds.clauses) | std::views::reverse) seed->Swap();
  rel->statlist = statistics;
  index.indpred = predicate;
  if (!seeds.hold_predicate) *selectivity = std::min(*selectivity * seeds.correction, 1.0);
}

using StoredFunction = decltype(IndexOptInfo::amcostestimate);

}  // namespace

void UseLearnedIndexCosts(RelOptInfo* rel) {
  for (IndexOptInfo* index : Each<IndexOptInfo>(rel->indexlist)) {
    // Another extension's cost function is that extension's business.
    if (index->amcostestimate == reinterpret_cast<StoredFunction>(StockCostFunction(*index))) {
      index->amcostestimate = reinterpret_cast<StoredFunction>(EstimateIndexCost);
    }
  }
}

bool UsesLearnedCosts(const IndexOptInfo* index) {
  return index->amcostestimate == reinterpret_cast<StoredFunction>(EstimateIndexCost);
}

List* CreateIndexPaths(PlannerInfo* root, RelOptInfo* rel) {
  Collection collection{rel};
  Call([&] { create_index_paths(root, rel); });
  return collection.paths;
}

List* AsRestrictions(PlannerInfo* root, List* clauses) {
  List* restrictions = NIL;
  for (Expr* clause : Each<Expr>(clauses)) {
    restrictions = lappend(restrictions, make_simple_restrictinfo(root, clause));
  }
  return restrictions;
}

}  // namespace ufl::pg
