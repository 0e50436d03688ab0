#include "pg/query/count/driven_scans.h"

#include <algorithm>
#include <limits>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/count/new_rows.h"
#include "pg/query/heap_page.h"
#include "pg/query/page_capacity.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_statistic.h>
#include <optimizer/pathnode.h>
#include <optimizer/planmain.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
// A join on equalities that multiplies rows further is quicker to count than to sample.
constexpr int kMostPartners = 16;

double MostRowsWithOneValue(PlannerInfo* root, Node* key, const RelOptInfo* rel) {
  VariableStatData column;
  examine_variable(root, key, static_cast<int>(rel->relid), &column);
  double most = column.isunique ? 1 : kUnknown;
  if (!column.isunique && HeapTupleIsValid(column.statsTuple) && column.acl_ok) {
    bool is_guess = false;
    const double values = get_variable_numdistinct(&column, &is_guess);
    if (!is_guess) most = Max(rel->tuples / values, 1);
    AttStatsSlot common;
    if (get_attstatsslot(&common, column.statsTuple, STATISTIC_KIND_MCV, InvalidOid,
                         ATTSTATSSLOT_NUMBERS)) {
      most = Max(most, common.numbers[0] * rel->tuples);
      free_attstatsslot(&common);
    }
    // All that ANALYZE has not seen may have one value.
    if (most <= kMostPartners)
      most += Enter([&] { return RowsNewerThan(*column.statsTuple, kMostPartners); });
  }
  ReleaseVariableStats(column);
  return most;
}

struct Link {
  double partners = kUnknown;  // The most rows of a relation that one row so far can join.
  bool has_equality = false;   // A cross join passes for one.
};

Link LinkTo(PlannerInfo* root, Relids reached, RelOptInfo* rel) {
  if (!bms_is_empty(rel->lateral_relids)) return {kUnknown, true};
  Relids joined = bms_union(reached, rel->relids);
  List* clauses = ImpliedEqualities(root, joined, reached, rel);
  for (auto* clause : Each<RestrictInfo>(rel->joininfo)) {
    if (bms_is_subset(WithoutOuterJoins(root, clause->required_relids), joined))
      clauses = lappend(clauses, clause);
  }
  if (innerrel_is_unique(root, joined, reached, rel, JOIN_INNER, clauses, false)) return {1, true};
  Link link;
  for (const auto* clause : Each<RestrictInfo>(clauses)) {
    const bool is_left = bms_equal(clause->left_relids, rel->relids);
    if (!clause->can_join || clause->mergeopfamilies == NIL ||
        !(is_left || bms_equal(clause->right_relids, rel->relids))) {
      continue;
    }
    Node* key = is_left ? get_leftop(clause->clause) : get_rightop(clause->clause);
    link = {std::min(link.partners, MostRowsWithOneValue(root, key, rel)), true};
  }
  return link.has_equality ? link : Link{rel->rows, clauses == NIL};
}

// The most rows that the joins of one query level make of a row of `driver`.
double FanOut(PlannerInfo* root, Relids driver) {
  Relids reached = bms_copy(driver);
  Relids left = bms_difference(root->all_baserels, reached);
  for (const auto* join : Each<SpecialJoinInfo>(root->join_info_list)) {
    if (join->jointype != JOIN_SEMI && join->jointype != JOIN_ANTI) continue;
    left = bms_del_members(left, join->syn_righthand);
  }
  double product = 1;
  bool has_equality = false;
  while (!bms_is_empty(left)) {
    int nearest = 0;
    Link best;
    for (const int index : Members(left)) {
      const Link link = LinkTo(root, reached, find_base_rel(root, index));
      if (nearest != 0 && link.partners >= best.partners) continue;
      nearest = index;
      best = link;
    }
    product *= best.partners;
    has_equality |= best.has_equality;
    reached = bms_add_member(reached, nearest);
    left = bms_del_member(left, nearest);
  }
  return has_equality && product > kMostPartners ? kUnknown : product;
}

// Unknown unless it is a local heap.
double MostRowsPerPage(const RangeTblEntry& entry, const RelOptInfo* rel) {
  Relation table = table_open(entry.relid, NoLock);
  const double most = IsHeap(table) && RelationIsScannable(table)
                          ? RowsOnFullPage(table, rel->tuples / Max(rel->pages, 1))
                          : kUnknown;
  table_close(table, NoLock);
  return most;
}

// Adds the sampled tables of this query level and those below it. Returns the most rows that one of
// their pages gives at this level.
double Collect(PlannerInfo* root, Oid method, List** tables) {
  check_stack_depth();
  double most = 0;
  Relids driver = nullptr;
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    RelOptInfo* rel = root->simple_rel_array[i];
    const RangeTblEntry& entry = *root->simple_rte_array[i];
    if (rel == nullptr || !IS_SIMPLE_REL(rel) || IS_DUMMY_REL(rel) || entry.inh) continue;
    double rows = rel->subroot != nullptr ? Collect(rel->subroot, method, tables) : 0;
    if (entry.tablesample != nullptr && entry.tablesample->tsmhandler == method) {
      *tables = lappend_oid(*tables, entry.relid);
      rows = MostRowsPerPage(entry, rel);
    }
    if (rows > 0) driver = rel->top_parent_relids != nullptr ? rel->top_parent_relids : rel->relids;
    most = Max(most, rows);
  }
  return most > 0 ? most * FanOut(root, driver) : 0;
}

}  // namespace

std::optional<DrivenScans> FindDrivenScans(PlannerInfo* root, Oid method) {
  DrivenScans scans;
  if (root != nullptr) scans.rows_per_page = Collect(root, method, &scans.tables);
  if (scans.tables == NIL || scans.rows_per_page == kUnknown) return std::nullopt;
  return scans;
}

}  // namespace ufl::pg
