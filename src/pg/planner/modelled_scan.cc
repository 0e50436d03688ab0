#include "pg/planner/modelled_scan.h"

#include <algorithm>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/catalog/model_cache.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

// The planner gives a table that was never vacuumed at least so many pages.
constexpr double kAssumedPages = 10;

// Inside a barrier view, a table is checked against the view's owner, while clauses from outside
// are pushed down to it. Nothing links a subquery under planning to its view, so any barrier in an
// enclosing query counts.
bool MayBeBehindBarrier(const PlannerInfo* root, const RangeTblEntry& table) {
  if (!OidIsValid(table.checkAsUser)) return false;
  for (const PlannerInfo* outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
    for (int i = 0; i < list_length(outer->parse->rtable); ++i) {
      if (list_nth_node(RangeTblEntry, outer->parse->rtable, i)->security_barrier) return true;
    }
  }
  return false;
}

}  // namespace

bool IsPlainScan(PlannerInfo* root, RelOptInfo* rel) {
  if (rel == nullptr || !IS_SIMPLE_REL(rel)) return false;
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  return entry.rtekind == RTE_RELATION && !entry.inh && entry.tablesample == nullptr &&
         (entry.relkind == RELKIND_RELATION || entry.relkind == RELKIND_MATVIEW) &&
         !IS_DUMMY_REL(rel);
}

std::optional<ModelledScan> ModelledScan::Of(PlannerInfo* root, RelOptInfo* rel) {
  if (!IsPlainScan(root, rel)) return std::nullopt;
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  if (MayBeBehindBarrier(root, entry)) return std::nullopt;
  std::shared_ptr<const LearnedTable> table = FindLearnedTable(entry.relid);
  if (!table) return std::nullopt;
  return ModelledScan(root, rel, std::move(table));
}

ModelledScan::ModelledScan(PlannerInfo* root, RelOptInfo* rel,
                           std::shared_ptr<const LearnedTable> table)
    : root_(root),
      rel_(rel),
      table_(std::move(table)),
      all_is_visible_(Call([&] { return all_rows_selectable(root, rel->relid, nullptr); })) {}

bool ModelledScan::MayRead(Node* clause) const {
  return all_is_visible_ || Call([&] {
           Bitmapset* columns = nullptr;
           pull_varattnos(clause, rel_->relid, &columns);
           return all_rows_selectable(root_, rel_->relid, columns);
         });
}

std::optional<estimate::Predicate> ModelledScan::Narrow(const estimate::Predicate& rows,
                                                        const RestrictInfo& clause) const {
  if (clause.pseudoconstant || !MayRead(As<Node>(clause.clause))) return std::nullopt;
  const ClauseReader reader(root_, rel_->relid, table_->columns(), table_->model().columns());
  const std::optional<estimate::Predicate> read = reader.Read(As<Node>(clause.clause));
  return read ? rows.And(*read) : std::nullopt;
}

std::optional<estimate::Predicate> ModelledScan::NarrowByAll(estimate::Predicate rows,
                                                             List* clauses) const {
  std::optional<estimate::Predicate> narrowed = std::move(rows);
  for (int i = 0; i < list_length(clauses) && narrowed; ++i) {
    narrowed = Narrow(*narrowed, *list_nth_node(RestrictInfo, clauses, i));
  }
  return narrowed;
}

double ModelledScan::Selectivity(const estimate::Predicate& rows, List* clauses) const {
  const estimate::Model& model = table_->model();
  double share = model.Share(rows);
  const bool never_seen = share == 0;
  if (never_seen) share = model.UnseenShare();

  const double learned_pages = table_->description()->baseline()->pages();
  const double grown = 1 - std::max(learned_pages, kAssumedPages) / std::max(rel_->pages, 1U);
  if (grown <= 0) return share;
  // The model knows nothing of the pages added since. Rows that it never saw can only be there.
  const double stock = StockSelectivity(clauses);
  return (1 - grown) * share + (never_seen ? std::min(stock, grown) : grown * stock);
}

double ModelledScan::StockSelectivity(List* clauses) const {
  return Call([&] {
    return clauselist_selectivity(root_, clauses, static_cast<int>(rel_->relid), JOIN_INNER,
                                  nullptr);
  });
}

}  // namespace ufl::pg
