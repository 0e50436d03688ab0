#include "pg/planner/modelled_scan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/model_cache.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/restrictinfo.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

// The planner gives a table that was never vacuumed at least so many pages.
constexpr double kAssumedPages = 10;

// Whether it has a lower bound and no upper one that the model can place, as "since noon" has.
bool ReachesPastLargest(const estimate::Predicate& rows, const estimate::Model& model) {
  return rows.AnyCondition([&](const estimate::Condition& condition) {
    const auto spans = condition.values.spans();
    return condition.column < model.table_columns() &&
           spans.front().begin > estimate::kFirstValue &&
           spans.back().end >= model.columns()[condition.column].cells();
  });
}

// Whether each term asks some column for values that it never held.
bool AsksForNewValues(const estimate::Predicate& rows, const estimate::Model& model) {
  if (rows.is_tree()) return false;
  return std::ranges::all_of(rows.terms(), [&](const estimate::Conjunction& term) {
    return std::ranges::any_of(term, [&](const estimate::Condition& condition) {
      return model.columns()[condition.column].Share(condition.values) == 0;
    });
  });
}

std::optional<double> ShareOf(PlannerInfo* root, const RelOptInfo* rel, const RecentRows& recent,
                              List* clauses) {
  const ClauseReader reader(root, rel->relid, recent.columns(), recent.model());
  const std::optional<estimate::Predicate> rows =
      reader.ReadAll(Call([&] { return get_actual_clauses(clauses); }));
  return rows ? std::optional(recent.model().Share(*rows)) : std::nullopt;
}

}  // namespace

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

bool IsPlainScan(PlannerInfo* root, RelOptInfo* rel) {
  if (rel == nullptr || !IS_SIMPLE_REL(rel)) return false;
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  return entry.rtekind == RTE_RELATION && !entry.inh && entry.tablesample == nullptr &&
         (entry.relkind == RELKIND_RELATION || entry.relkind == RELKIND_MATVIEW) &&
         !IS_DUMMY_REL(rel);
}

std::optional<std::vector<RelOptInfo*>> ScansOfOneTable(PlannerInfo* root) {
  if (root == nullptr || bms_membership(root->all_baserels) != BMS_SINGLETON ||
      root->join_info_list != NIL || root->hasPseudoConstantQuals) {
    return std::nullopt;
  }
  std::vector<RelOptInfo*> scans;
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    RelOptInfo* rel = root->simple_rel_array[i];
    if (rel == nullptr || !IS_SIMPLE_REL(rel) || IS_DUMMY_REL(rel)) continue;
    // A parent's children have its clauses.
    if (!root->simple_rte_array[i]->inh) scans.push_back(rel);
  }
  return scans;
}

std::optional<ModelledScan> ModelledScan::Of(PlannerInfo* root, RelOptInfo* rel) {
  if (!IsPlainScan(root, rel)) return std::nullopt;
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  if (MayBeBehindBarrier(root, entry)) return std::nullopt;
  std::shared_ptr<const LearnedTable> table = FindLearnedTable(entry.relid);
  if (!table) return std::nullopt;
  return ModelledScan(root, rel, std::move(table));
}

std::optional<ModelledScan> ModelledScan::ForPlanner(PlannerInfo* root, RelOptInfo* rel) {
  std::optional<ModelledScan> scan = Of(root, rel);
  if (scan && !scan->table().ServesPlanner()) return std::nullopt;
  return scan;
}

const char* ModelledScan::Obstacle(PlannerInfo* root, RelOptInfo* rel) {
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  if (MayBeBehindBarrier(root, entry)) return "The table is behind a security barrier.";
  if (FindLearnedTable(entry.relid)) {
    return "The table's planner option is false; ufl_qa.enable = 'all' overrides it.";
  }
  return ReadMarker(OpenRelation(entry.relid, NoLock).get())
             ? "The table has no model that can be used; see ufl_qa.status."
             : "The table is not learned.";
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
  const ClauseReader reader(root_, rel_->relid, table_->columns(), table_->model());
  const std::optional<estimate::Predicate> read = reader.Read(As<Node>(clause.clause));
  return read ? std::optional(rows.And(*read)) : std::nullopt;
}

std::optional<estimate::Predicate> ModelledScan::NarrowByAll(estimate::Predicate rows,
                                                             List* clauses) const {
  std::optional<estimate::Predicate> narrowed = std::move(rows);
  for (int i = 0; i < list_length(clauses) && narrowed; ++i) {
    narrowed = Narrow(*narrowed, *list_nth_node(RestrictInfo, clauses, i));
  }
  return narrowed;
}

ModelledScan::Reading ModelledScan::ReadClauses() const {
  Reading reading;
  for (RestrictInfo* clause : Each<RestrictInfo>(rel_->baserestrictinfo)) {
    std::optional<estimate::Predicate> narrowed = Narrow(reading.rows, *clause);
    List*& list = narrowed ? reading.read : reading.unread;
    list = Call([&] { return lappend(list, clause); });
    if (narrowed) reading.rows = std::move(*narrowed);
  }
  return reading;
}

bool ModelledScan::GuessAt(List* unread) const {
  const ClauseReader reader(root_, rel_->relid, table_->columns(), table_->model());
  bool guessed = false;
  for (RestrictInfo* clause : Each<RestrictInfo>(unread)) {
    if (clause->pseudoconstant || !MayRead(As<Node>(clause->clause))) continue;
    const std::optional<double> share = reader.Guess(As<Node>(clause->clause));
    clause->norm_selec = share.value_or(clause->norm_selec);
    guessed |= share.has_value();
  }
  return guessed;
}

double ModelledScan::Selectivity(const estimate::Predicate& rows, List* clauses) const {
  const estimate::Model& model = table_->model();
  double share = table_->Stack(rows).share;
  const bool may_be_new = share == 0 || ReachesPastLargest(rows, model);
  if (share == 0) share = model.UnseenShare();
  const double learned_pages = table_->description()->baseline()->pages();
  const double pages = rel_->pages;
  if (pages <= std::max(learned_pages, kAssumedPages)) {
    if (!AsksForNewValues(rows, model)) return share;
    // New rows can fill free space, where only the counters show them.
    const auto writes = static_cast<double>(WritesSince(root_->simple_rte_array[rel_->relid]->relid,
                                                        *table_->description()->baseline()));
    return std::max(share, std::min(StockSelectivity(clauses), writes / model.table_rows()));
  }

  double unknown_pages = pages - learned_pages;
  const std::shared_ptr<const RecentRows> recent = table_->Recent(rel_->pages);
  if (const auto recent_share = recent ? ShareOf(root_, rel_, *recent, clauses) : std::nullopt) {
    const double recent_rows = recent->model().table_rows();
    share = std::lerp(share, *recent_share, recent_rows / (recent_rows + model.table_rows()));
    // The newest rows lie past the last page that was read.
    unknown_pages = std::max(unknown_pages - recent->pages(), 0.0) +
                    std::floor(recent->pages() / double{RecentRows::kPages});
  }
  if (!may_be_new) return share;
  // PostgreSQL can look up a column's largest value in an index, so it may know better.
  return std::max(share, std::min(StockSelectivity(clauses), unknown_pages / pages));
}

double ModelledScan::StockSelectivity(List* clauses) const {
  return Call([&] {
    return clauselist_selectivity(root_, clauses, static_cast<int>(rel_->relid), JOIN_INNER,
                                  nullptr);
  });
}

}  // namespace ufl::pg
