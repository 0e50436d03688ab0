#include "pg/planner/modelled_scan.h"

#include <algorithm>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/model_cache.h"
#include "pg/planner/unread_clauses.h"
#include "pg/query/json_clause.h"
#include "pg/query/safe_expression.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

// A query evaluates its clauses on each row that it reads, so trying them on a small part of as
// many values costs it little. A few hundred cost little in any case.
constexpr double kRowsPerTrial = 16;
constexpr double kFewTrials = 512;
constexpr double kFewestTrials = 32;

// May longjmp.
List* ClausesOfAnyPath(const RelOptInfo* rel) {
  List* clauses = list_concat_copy(rel->baserestrictinfo, rel->joininfo);
  for (const IndexOptInfo* index : Each<IndexOptInfo>(rel->indexlist)) {
    clauses = list_concat(clauses, index->indpred);
  }
  return clauses;
}

}  // namespace

// Inside a barrier view, a table is checked against the view's owner, while clauses from outside
// are pushed down to it. Nothing links a subquery under planning to its view, so any barrier in an
// enclosing query counts.
bool MayBeBehindBarrier(const PlannerInfo* root, const RelOptInfo* table) {
  if (!OidIsValid(table->userid)) return false;
  for (const PlannerInfo* outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
    for (int i = 0; i < list_length(outer->parse->rtable); ++i) {
      if (list_nth_node(RangeTblEntry, outer->parse->rtable, i)->security_barrier) return true;
    }
  }
  return false;
}

std::set<AttrNumber> ColumnsOf(List* clauses, Index relation) {
  Bitmapset* found = nullptr;
  Call([&] {
    for (Node* clause : Each<Node>(clauses)) {
      if (IsA(clause, RestrictInfo)) clause = As<Node>(As<RestrictInfo>(clause)->clause);
      pull_varattnos(clause, relation, &found);
    }
  });
  std::set<AttrNumber> columns;
  for (const int member : Members(found)) {
    const int number = member + FirstLowInvalidHeapAttributeNumber;
    if (number > 0) columns.insert(static_cast<AttrNumber>(number));
  }
  return columns;
}

bool IsPlainScan(PlannerInfo* root, RelOptInfo* rel) {
  if (rel == nullptr || !IS_SIMPLE_REL(rel)) return false;
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  return entry.rtekind == RTE_RELATION && !entry.inh && entry.tablesample == nullptr &&
         (entry.relkind == RELKIND_RELATION || entry.relkind == RELKIND_MATVIEW ||
          entry.relkind == RELKIND_FOREIGN_TABLE) &&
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
  if (MayBeBehindBarrier(root, rel)) return std::nullopt;
  std::shared_ptr<const LearnedTable> table = FindLearnedTable(
      entry.relid, ColumnsOf(Call([&] { return ClausesOfAnyPath(rel); }), rel->relid));
  if (!table) return std::nullopt;
  return ModelledScan(root, rel, std::move(table));
}

std::optional<ModelledScan> ModelledScan::ForPlanner(PlannerInfo* root, RelOptInfo* rel) {
  std::optional<ModelledScan> scan = Of(root, rel);
  if (scan && !scan->table().ServesPlanner()) return std::nullopt;
  if (scan) scan->tries_clauses_ = true;
  return scan;
}

const char* ModelledScan::Obstacle(PlannerInfo* root, RelOptInfo* rel) {
  const RangeTblEntry& entry = *root->simple_rte_array[rel->relid];
  if (MayBeBehindBarrier(root, rel)) return "The table is behind a security barrier.";
  if (FindLearnedTable(entry.relid, std::set<AttrNumber>())) {
    return "The table's planner option is false; ufl_qa.enable = 'all' overrides it.";
  }
  bool is_marked = false;
  ReleasingOnFailure(
      [&] { is_marked = ReadMarker(OpenRelation(entry.relid, NoLock).get()).has_value(); });
  return is_marked ? "The table has no model that can be used; see ufl_qa.status."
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

bool ModelledScan::MayUse(const RestrictInfo& clause) const {
  return !clause.pseudoconstant && MayRead(As<Node>(clause.clause));
}

std::optional<estimate::Predicate> ModelledScan::Read(const RestrictInfo& clause,
                                                      size_t allowance) const {
  if (!MayUse(clause)) return std::nullopt;
  ClauseReader reader(root_, rel_->relid, table_->columns(), table_->model());
  reader.AllowTrials(allowance);
  return reader.Read(As<Node>(clause.clause));
}

std::optional<estimate::Predicate> ModelledScan::Narrow(const estimate::Predicate& rows,
                                                        const RestrictInfo& clause) const {
  std::optional<estimate::Predicate> read = Read(clause, 0);
  if (!read && tries_clauses_ && MayUse(clause) && Call([&] {
        return IsWithinReach(root_, rel_->relid, table_->columns(), As<Node>(clause.clause));
      })) {
    read = Read(clause, Allowance());
  }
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

ModelledScan::Reading ModelledScan::ReadClauses(List* clauses) const {
  Reading reading;
  for (RestrictInfo* clause : Each<RestrictInfo>(clauses)) {
    std::optional<estimate::Predicate> narrowed = Narrow(reading.rows, *clause);
    List*& list = narrowed ? reading.read : reading.unread;
    list = Call([&] { return lappend(list, clause); });
    if (narrowed) reading.rows = std::move(*narrowed);
  }
  return reading;
}

bool ModelledScan::GuessAt(RestrictInfo& clause) const {
  auto* bare = As<Node>(clause.clause);
  if (!MayUse(clause) ||
      !Call([&] { return IsWithinReach(root_, rel_->relid, table_->columns(), bare); }))
    return false;
  const estimate::Model& model = table_->model();
  std::optional<double> share =
      ClauseReader(root_, rel_->relid, table_->columns(), model).Guess(bare);
  if (!share)
    share = GuessJsonClause(bare, [&](estimate::Fact fact) { return table_->ShareOf(fact); });
  if (share) share = std::max(*share, 1 / model.table_rows());
  clause.norm_selec = share.value_or(clause.norm_selec);
  return share.has_value();
}

// With the best of indexes, the query reads only the rows that pass its plainest clauses.
size_t ModelledScan::Allowance() const {
  if (allowance_) return *allowance_;
  estimate::Predicate rows = estimate::Predicate::EveryRow();
  List* looked_up = NIL;
  for (RestrictInfo* clause : Each<RestrictInfo>(rel_->baserestrictinfo)) {
    if (const std::optional<estimate::Predicate> read = Read(*clause, 0)) {
      rows = rows.And(*read);
    } else if (GuessAt(*clause) || IsLookUp(rel_, *clause)) {
      looked_up = Call([&] { return lappend(looked_up, clause); });
    }
  }
  const double reached = rel_->tuples * table_->Stack(rows).share * StockSelectivity(looked_up);
  const double trials = std::max(reached / kRowsPerTrial,
                                 std::clamp(reached * kRowsPerTrial, kFewestTrials, kFewTrials));
  return allowance_.emplace(std::min<double>(trials, estimate::kMostSpecimens));
}

}  // namespace ufl::pg
