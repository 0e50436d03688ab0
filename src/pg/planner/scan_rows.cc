#include <optional>
#include <utility>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/planner/bitmap_paths.h"
#include "pg/planner/foreign_paths.h"
#include "pg/planner/index_costs.h"
#include "pg/planner/recording.h"
#include "pg/planner/scan_rows.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
}

namespace ufl::pg {
namespace {

// Throws.
void Note(PlannerInfo* root, RelOptInfo* rel, const Provenance& provenance) {
  Call([&] { NoteEstimate(root, rel, provenance); });
}

// Throws.
const char* WhyUnread(PlannerInfo* root, RelOptInfo* rel, const ModelledScan& scan, List* unread) {
  if (unread == NIL) return nullptr;
  for (RestrictInfo* clause : Each<RestrictInfo>(unread)) {
    if (scan.MayRead(As<Node>(clause->clause))) continue;
    return root->simple_rte_array[rel->relid]->securityQuals != NIL
               ? "Row security or a barrier view hides some of the rows."
               : "You may not read every row of a column in the filter.";
  }
  return Call([&] {
    return psprintf("The model cannot read %d of %d clauses.", list_length(unread),
                    list_length(rel->baserestrictinfo));
  });
}

// Null if the model said nothing.
const char* SourceOf(const ModelledScan::Estimate& estimate) {
  const bool modelled = estimate.read != NIL || estimate.guessed;
  if (estimate.tried != NIL) return modelled ? "model and specimens" : "specimens";
  return modelled ? "model" : nullptr;
}

// Clauses that the model cannot read keep PostgreSQL's selectivity, multiplied in. Throws.
std::optional<double> LearnedRows(PlannerInfo* root, RelOptInfo* rel) {
  const std::optional<ModelledScan> scan = ModelledScan::ForPlanner(root, rel);
  if (!scan) {
    if (IsRecorded(root)) Note(root, rel, {.reason = ModelledScan::Obstacle(root, rel)});
    return std::nullopt;
  }
  // Nothing analyzes a foreign table by itself.
  const bool is_foreign = rel->fdwroutine != nullptr;
  if (is_foreign) rel->tuples = scan->table().model().table_rows();
  const ModelledScan::Estimate estimate = scan->EstimateOf(rel->baserestrictinfo);
  const char* source = is_foreign && rel->baserestrictinfo == NIL ? "model" : SourceOf(estimate);
  if (IsRecorded(root)) {
    Note(root, rel,
         {source != nullptr ? source : Provenance().source,
          WhyUnread(root, rel, *scan, estimate.unread)});
  }
  if (source == nullptr && !is_foreign) return std::nullopt;
  return clamp_row_est(rel->tuples * estimate.share * scan->StockSelectivity(estimate.unread));
}

// The functions from here on may longjmp.

List* OnlyCustomPaths(List* paths) {
  List* kept = NIL;
  for (int i = 0; i < list_length(paths); ++i) {
    if (IsA(list_nth(paths, i), CustomPath)) kept = lappend(kept, list_nth(paths, i));
  }
  return kept;
}

void RebuildPaths(PlannerInfo* root, RelOptInfo* rel) {
  List* custom = OnlyCustomPaths(std::exchange(rel->pathlist, NIL));
  List* partial_custom = OnlyCustomPaths(std::exchange(rel->partial_pathlist, NIL));
  if (!MayCombineBitmaps(rel) ||
      !EnterIfMemoryAllows([&] { CreateCombinedIndexPaths(root, rel); })) {
    create_index_paths(root, rel);
  }
  for (Path* path : Each<Path>(custom)) add_path(rel, path);
  for (Path* path : Each<Path>(partial_custom)) add_partial_path(rel, path);
  add_path(rel, create_seqscan_path(root, rel, rel->lateral_relids, 0));
  if (rel->consider_parallel && rel->lateral_relids == nullptr) {
    const int workers =
        compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);
    if (workers > 0) add_partial_path(rel, create_seqscan_path(root, rel, nullptr, workers));
  }
  create_tidscan_paths(root, rel);
}

void SetRows(PlannerInfo* root, RelOptInfo* rel, double rows) {
  const double added = rows - std::exchange(rel->rows, rows);
  if (root->append_rel_array == nullptr) return;
  for (const AppendRelInfo* link = root->append_rel_array[rel->relid]; link != nullptr;
       link = root->append_rel_array[link->parent_relid]) {
    RelOptInfo* parent = root->simple_rel_array[link->parent_relid];
    parent->tuples = parent->rows = clamp_row_est(parent->rows + added);
  }
}

bool IsEstimable(PlannerInfo* root, RelOptInfo* rel) {
  if (!IsPlainScan(root, rel)) return false;
  if (rel->fdwroutine != nullptr) return TakesLearnedRows(root, rel);
  return rel->baserestrictinfo != NIL && !IsKeyLookUp(root, rel);
}

}  // namespace

bool IsKeyLookUp(PlannerInfo* root, RelOptInfo* rel) {
  return rel->rows <= 1 && relation_has_unique_index_for(root, rel, NIL, NIL, NIL);
}

bool SetLearnedRows(PlannerInfo* root, const RelOptInfo* built) {
  bool changed_built = false;
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    RelOptInfo* rel = root->simple_rel_array[i];
    if (!IsEstimable(root, rel)) {
      if (IsRecorded(root) && IsPlainScan(root, rel)) {
        NoteEstimate(
            root, rel,
            {.reason = rel->fdwroutine != nullptr     ? "Its wrapper or its server estimates it."
                       : rel->baserestrictinfo == NIL ? "It has no filter of its own."
                                                      : "A unique key gives at most one row."});
      }
      continue;
    }
    std::optional<double> rows;
    if (!EnterIfMemoryAllows([&] { rows = LearnedRows(root, rel); })) {
      NoteEstimate(root, rel, {.reason = "There was no memory for the model."});
    }
    if (!rows) continue;
    SetRows(root, rel, *rows);
    if (rel->fdwroutine != nullptr) ResizeForeignTable(root, rel);
    UseLearnedIndexCosts(rel);
    changed_built |= rel == built;
  }
  return changed_built;
}

void SetLearnedPaths(PlannerInfo* root, RelOptInfo* rel, bool are_stale) {
  if (are_stale && rel->fdwroutine != nullptr) return RebuildForeignPaths(root, rel);
  if (are_stale || MayCombineBitmaps(rel)) RebuildPaths(root, rel);
}

void SetParameterizedRows(PlannerInfo* root, RelOptInfo* rel) {
  if (rel->ppilist == NIL || rel->fdwroutine != nullptr || !IsEstimable(root, rel)) return;
  const auto selectivity = [&](List* clauses) {
    return clauselist_selectivity(root, clauses, static_cast<int>(rel->relid), JOIN_INNER, nullptr);
  };
  if (rel->rows == clamp_row_est(rel->tuples * selectivity(rel->baserestrictinfo))) return;
  bool is_modelled = false;
  EnterIfMemoryAllows([&] { is_modelled = ModelledScan::ForPlanner(root, rel).has_value(); });
  if (!is_modelled) return;
  for (int i = 0; i < list_length(rel->ppilist); ++i) {
    ParamPathInfo* loop = list_nth_node(ParamPathInfo, rel->ppilist, i);
    loop->ppi_rows = clamp_row_est(rel->rows * selectivity(loop->ppi_clauses));
  }
  for (int i = 0; i < list_length(rel->pathlist); ++i) {
    auto* path = As<Path>(list_nth(rel->pathlist, i));
    if (path->param_info != nullptr) path->rows = path->param_info->ppi_rows;
  }
}

}  // namespace ufl::pg
