#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "pg/planner/joins/join_graph.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/planner/joins/join_rows.h"
#include "pg/planner/recording.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
}

namespace ufl::pg {
namespace {

// The part of a partitionwise join that one child holds. Pruning may have left one table fewer
// partitions than another, so the largest share counts.
double ShareOfChild(const JoinShape& shape, const RelOptInfo* join) {
  double share = 0;
  for (const int relid : Members(join->relids)) {
    const RelOptInfo* child = shape.root->simple_rel_array[relid];
    const TableSet parent = child != nullptr ? shape.SetOf(child->top_parent_relids) : 0;
    if (parent == 0) continue;
    share = std::max(share, child->rows / shape.tables[std::countr_zero(parent)]->rows);
  }
  return std::min(share, 1.0);
}

// Throws.
std::optional<double> LearnedRows(JoinGraph& graph, PlannerInfo* root, const RelOptInfo* join) {
  const bool is_child = IS_OTHER_REL(join);
  const TableSet tables = graph.shape().SetOf(is_child ? join->top_parent_relids : join->relids);
  const std::optional<double> rows = graph.LearnedRows(tables);
  if (IsRecorded(root)) {
    const std::string left = graph.WhatIsLeft(tables);
    const Provenance provenance{rows ? "synopses" : Provenance().source,
                                left.empty() ? nullptr : left.c_str()};
    Call([&] { NoteEstimate(root, join, provenance); });
  }
  return rows && is_child ? clamp_row_est(*rows * ShareOfChild(graph.shape(), join)) : rows;
}

// The functions from here on may longjmp.

// As the planner reckons it, the leader does less the more workers it has.
double ProcessesOf(const Path& path) {
  if (path.parallel_workers == 0) return 1;
  const double leader = std::max(1 - 0.3 * path.parallel_workers, 0.0);
  return path.parallel_workers + (parallel_leader_participation ? leader : 0);
}

// Joins that return alike differ in cost only by their inputs, so the paths need not be built
// again.
void Resize(PlannerInfo* root, RelOptInfo* join, Path* path, SpecialJoinInfo* special,
            Cost old_cost_per_row) {
  const bool is_join = IsA(path, NestPath) || IsA(path, HashPath) || IsA(path, MergePath);
  if (path->param_info != nullptr && is_join) {
    const auto* pair = As<JoinPath>(path);
    const bool is_turned =
        !bms_overlap(pair->innerjoinpath->parent->relids, special->syn_righthand);
    path->param_info->ppi_rows = get_parameterized_joinrel_size(
        root, join, is_turned ? pair->innerjoinpath : pair->outerjoinpath,
        is_turned ? pair->outerjoinpath : pair->innerjoinpath, special, pair->joinrestrictinfo);
  }
  const double rows = path->param_info != nullptr ? path->param_info->ppi_rows : join->rows;
  path->total_cost -= old_cost_per_row * path->rows;
  path->rows = clamp_row_est(rows / ProcessesOf(*path));
  path->total_cost += join->reltarget->cost.per_tuple * path->rows;
}

}  // namespace

void SetLearnedJoinRows(PlannerInfo* root, RelOptInfo* join, const JoinPathExtraData& extra) {
  if (!settings.enable_joins) {
    return NoteEstimate(root, join, {.reason = "ufl_qa.enable_joins is off."});
  }
  std::optional<double> rows;
  JoinGraph::Consult(root, [&](JoinGraph& graph) { rows = LearnedRows(graph, root, join); });
  if (!rows || *rows == join->rows) return;
  // Each method pays for the rows that the clauses' selectivities promise. Skewed keys can give
  // many more, and the order of the joins must feel them.
  const double promised = std::exchange(join->rows, *rows);
  const Cost old_cost_per_row = join->reltarget->cost.per_tuple;
  join->reltarget->cost.per_tuple += cpu_tuple_cost * std::max(1 - promised / *rows, 0.0);
  for (List* paths : {join->pathlist, join->partial_pathlist}) {
    for (Path* path : Each<Path>(paths)) Resize(root, join, path, extra.sjinfo, old_cost_per_row);
    SortByCost(paths);
  }
}

void SortByCost(List* paths) {
  list_sort(paths, [](const ListCell* a, const ListCell* b) {
    return compare_path_costs(As<Path>(lfirst(a)), As<Path>(lfirst(b)), TOTAL_COST);
  });
}

}  // namespace ufl::pg
