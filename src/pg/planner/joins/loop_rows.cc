#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "pg/planner/joins/join_graph.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/planner/joins/join_rows.h"

extern "C" {
#include <access/amapi.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

// Costs are worked out again only if the rows that an index finds change by more than this factor.
constexpr double kWorthCosting = 1.2;

// The learned figures for one loop, over PostgreSQL's own.
struct Correction {
  double returned;
  double found;
  double loops;
};

// Throws.
std::optional<Correction> CorrectionOf(JoinGraph& graph, const RelOptInfo* rel, Relids outer) {
  const JoinShape& shape = graph.shape();
  const TableSet inner = shape.SetOf(IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids);
  const TableSet given = shape.SetOf(outer);
  const auto found = std::ranges::find_if(graph.edges(), [&](const KeyEdge& edge) {
    return (edge.tables() & inner) != 0 && (edge.tables() & given) != 0 &&
           (edge.special == kNone || Within(inner, shape.specials[edge.special].right));
  });
  if (found == graph.edges().end()) return std::nullopt;

  const KeyEdge edge = found->From(std::countr_zero(found->tables() & given));
  const RelOptInfo& table = *shape.tables[edge.right.table];
  const double loops = graph.Rows(Only(edge.left.table));
  double stock = 1;
  for (const JoinShape::Pair pair : edge.pairs)
    stock *= shape.LookUpSelectivity(pair, edge.right.table);
  if (stock <= 0) return std::nullopt;
  const double tuples = IS_OTHER_REL(rel)
                            ? graph.inputs()[edge.right.table].joined()->synopsis().table_rows()
                            : std::max(table.tuples, 1.0);
  return Correction{clamp_row_est(graph.RowsOf(*found)) / (loops * table.rows * stock),
                    graph.MatchesOf(edge) / (loops * tuples * stock), loops};
}

// The functions from here on may longjmp.

// For the time of one call to cost_index.
struct {
  amcostestimate_function estimate;
  double factor;
} scaling;

void EstimateScaled(PlannerInfo* root, IndexPath* path, double loops, Cost* startup, Cost* total,
                    Selectivity* selectivity, double* correlation, double* pages) {
  const auto [estimate, factor] = scaling;
  estimate(root, path, loops, startup, total, selectivity, correlation, pages);
  const double before = std::exchange(*selectivity, std::min(*selectivity * factor, 1.0));
  const double added = (*selectivity - before) * path->indexinfo->tuples;
  *total = std::max(*total + added * (cpu_index_tuple_cost + cpu_operator_cost), *startup);
}

// Whether the index is searched by as many of the loop's values as the scan is given.
bool SearchesByLoop(const IndexPath& path) {
  if (path.path.param_info == nullptr) return false;
  const auto is_given = [&](const IndexClause* clause) {
    return !bms_is_subset(clause->rinfo->clause_relids, path.indexinfo->rel->relids);
  };
  return std::ranges::count_if(Each<IndexClause>(path.indexclauses), is_given) >=
         list_length(path.path.param_info->ppi_clauses);
}

void CostAgain(PlannerInfo* root, IndexPath* path, const Correction& correction) {
  using Stored = decltype(IndexOptInfo::amcostestimate);
  const Stored stored =
      std::exchange(path->indexinfo->amcostestimate, reinterpret_cast<Stored>(EstimateScaled));
  scaling = {reinterpret_cast<amcostestimate_function>(stored), correction.found};
  cost_index(path, root, correction.loops, false);
  path->indexinfo->amcostestimate = stored;
}

void Correct(PlannerInfo* root, RelOptInfo* rel, Path* path, const Correction& correction) {
  path->rows = path->param_info->ppi_rows;
  if (std::abs(std::log(correction.found)) < std::log(kWorthCosting)) return;
  Path* search = IsA(path, BitmapHeapPath) ? As<BitmapHeapPath>(path)->bitmapqual : path;
  if (!IsA(search, IndexPath) || !SearchesByLoop(*As<IndexPath>(search))) return;
  CostAgain(root, As<IndexPath>(search), correction);
  if (search != path) {
    cost_bitmap_heap_scan(path, root, rel, path->param_info, search, correction.loops);
  }
}

}  // namespace

void SetLearnedLoopRows(PlannerInfo* root, RelOptInfo* rel) {
  if (!settings.enable_joins || bms_membership(root->all_baserels) != BMS_MULTIPLE) return;
  // Making the graph sets the clauses' selectivities, which must come before any join is costed.
  JoinGraph::Consult(root, [](JoinGraph&) {});
  if (rel->ppilist == NIL || rel->rtekind != RTE_RELATION ||
      root->simple_rte_array[rel->relid]->inh)
    return;
  for (ParamPathInfo* loop : Each<ParamPathInfo>(rel->ppilist)) {
    std::optional<Correction> correction;
    JoinGraph::Consult(root, [&](JoinGraph& graph) {
      correction = CorrectionOf(graph, rel, loop->ppi_req_outer);
    });
    if (!correction) continue;
    const double stock = clauselist_selectivity(root, loop->ppi_clauses,
                                                static_cast<int>(rel->relid), JOIN_INNER, nullptr);
    loop->ppi_rows = clamp_row_est(rel->rows * std::min(stock * correction->returned, 1.0));
    for (Path* path : Each<Path>(rel->pathlist)) {
      if (path->param_info == loop) Correct(root, rel, path, *correction);
    }
  }
  SortByCost(rel->pathlist);
}

}  // namespace ufl::pg
