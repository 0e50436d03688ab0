#include <algorithm>
#include <cmath>
#include <vector>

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
// All of a table's counts rest on one sample, so an unlucky one makes many of them miss together.
constexpr double kWidening = 1.15;

struct Tally {
  count::Bounds rows;
  std::vector<LearnedState> tables;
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
  const auto [least, most] = model.Interval(*rows);
  const double low = std::max(std::lerp((least + most) / 2, least, kWidening), least / kWidening);
  const double high = std::min(std::lerp((least + most) / 2, most, kWidening), 1.0);
  const double doubt = kStandardErrors * description.table_rows_error();
  tally.rows.estimate += share * model.table_rows();
  tally.rows.low += std::min(low, share) * (model.table_rows() - doubt);
  tally.rows.high += std::max(high, share) * (model.table_rows() + doubt);
  tally.tables.push_back({RelationGetRelid(table.get()), PageMarks::Of(*description.baseline()),
                          model.table_rows(), pages});
  return true;
}

}  // namespace

std::optional<count::Bounds> CountByModels(PlannerInfo* root, std::optional<TimestampTz> deadline) {
  const std::optional<std::vector<RelOptInfo*>> scans = ScansOfOneTable(root);
  if (!scans) return std::nullopt;
  Tally tally;
  for (RelOptInfo* rel : *scans) {
    if (!AddScan(root, rel, tally)) return std::nullopt;
  }
  const auto [estimate, low, high] = tally.rows;
  // Only counting may answer 0.
  if (high < 0.5) return std::nullopt;
  const std::optional<double> changed =
      MostChangedRows(tally.tables, kMostChanged * estimate, deadline);
  if (!changed) return std::nullopt;
  return count::Bounds{estimate, std::max(low - *changed, 0.0), high + *changed};
}

}  // namespace ufl::pg
