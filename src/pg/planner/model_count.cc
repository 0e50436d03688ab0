#include <algorithm>
#include <cmath>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/access.h"
#include "pg/catalog/change_bound.h"
#include "pg/catalog/freshness.h"
#include "pg/planner/model_count.h"

extern "C" {
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// Any changed row may have joined or left the count, so they may be only this part of it.
constexpr double kMostChanged = 0.1;
constexpr double kStandardErrors = 2;

struct Tally {
  ModelCount count;
  std::vector<LearnedState> tables;
  std::vector<ModelledScan> scans;  // They keep what `tables` points to.
};

// False if the scan's model cannot answer.
bool AddScan(PlannerInfo* root, RelOptInfo* rel, Tally& tally) {
  if (!IsPlainScan(root, rel)) return false;
  const OpenRelation table(root->simple_rte_array[rel->relid]->relid, NoLock);
  if (!IsHeap(table.get()) || !RelationIsScannable(table.get())) return false;
  const BlockNumber pages = PageCount(table.get());
  if (pages == 0) return true;

  const std::optional<ModelledScan> scan = ModelledScan::Of(root, rel);
  if (!scan || (rel->baserestrictinfo == NIL && !scan->all_is_visible())) return false;
  const estimate::Model& model = scan->table().model();
  const stored::Description& description = *scan->table().description();
  if (!CanBoundChanges(table.get(), *description.baseline(), GetActiveSnapshot())) return false;
  const auto rows = scan->NarrowByAll(estimate::Predicate::EveryRow(), rel->baserestrictinfo);
  if (!rows || !model.Resolves(*rows)) return false;

  const double share = scan->table().Stack(*rows).share;
  const auto [low, high] = model.Interval(*rows);
  const double doubt = kStandardErrors * description.table_rows_error();
  tally.count.estimate += share * model.table_rows();
  tally.count.low += std::min(low, share) * (model.table_rows() - doubt);
  tally.count.high += std::max(high, share) * (model.table_rows() + doubt);
  tally.tables.push_back(
      {RelationGetRelid(table.get()), description.baseline(), model.table_rows(), pages});
  tally.scans.push_back(*scan);
  return true;
}

}  // namespace

std::optional<ModelCount> CountByModels(PlannerInfo* root) {
  const std::optional<std::vector<RelOptInfo*>> scans = ScansOfOneTable(root);
  if (!scans) return std::nullopt;
  Tally tally;
  for (RelOptInfo* rel : *scans) {
    if (!AddScan(root, rel, tally)) return std::nullopt;
  }
  const auto [estimate, low, high] = tally.count;
  // Only counting may answer 0.
  if (high < 0.5) return std::nullopt;
  const std::optional<double> changed = MostChangedRows(tally.tables, kMostChanged * estimate);
  if (!changed) return std::nullopt;
  return ModelCount{std::max(std::round(estimate), 1.0), std::max(std::round(low - *changed), 0.0),
                    std::round(high + *changed)};
}

}  // namespace ufl::pg
