#include "pg/planner/joins/join_input.h"

#include <algorithm>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/catalog/access.h"
#include "pg/catalog/model_cache.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/acl.h>
#include <utils/rls.h>
#include <utils/selfuncs.h>
}

namespace ufl::pg {
namespace {

// ANALYZE has seen this much change, and could not build the synopses again.
constexpr double kMostChanged = 0.5;
// An expression is tried on a column's cells, unless the table has hardly more rows than that.
constexpr double kRowsPerTrial = 16;

// What a dropped table left in a synopsis is still its owner's. May longjmp.
bool MayRead(const stored::JoinSource& source, Oid view_owner) {
  const Oid user = OidIsValid(view_owner) ? view_owner : GetUserId();
  bool is_missing = false;
  const AclResult granted = pg_class_aclcheck_ext(source.id(), user, ACL_SELECT, &is_missing);
  if (is_missing) return has_privs_of_role(user, source.owner());
  return granted == ACLCHECK_OK && check_enable_rls(source.id(), view_owner, true) != RLS_ENABLED;
}

}  // namespace

JoinInput::JoinInput(PlannerInfo* root, RelOptInfo* rel, Purpose purpose)
    : root_(root), rel_(rel), purpose_(purpose), obstacle_(FindObstacle()) {}

const char* JoinInput::FindObstacle() {
  const bool is_partitioned = entry().inh && entry().relkind == RELKIND_PARTITIONED_TABLE &&
                              entry().tablesample == nullptr && !IS_DUMMY_REL(rel_);
  if (!is_partitioned && !IsPlainScan(root_, rel_)) return "is no plain scan of a table";
  joined_ = FindJoinedTable(entry().relid);
  if (!joined_) return "has no learned join";
  if (purpose_ == Purpose::kPlan && !joined_->ServesPlanner()) return "is kept from the planner";
  if (MayBeBehindBarrier(root_, rel_) ||
      !Call([&] { return all_rows_selectable(root_, rel_->relid, nullptr); })) {
    return "has rows or columns that you may not read";
  }
  if (!MayReadSources()) return "shares its keys with a table that you may not read in full";
  const bool is_outdated = is_partitioned ? HasNewFiles() : IsOutdated();
  return is_outdated ? "has changed too much since its joins were learned" : nullptr;
}

bool JoinInput::MayReadSources() const {
  const auto& sources = *joined_->summary()->sources();
  return Call([&] {
    return std::all_of(sources.begin(), sources.end(), [&](const stored::JoinSource* source) {
      return MayRead(*source, rel_->userid);
    });
  });
}

bool JoinInput::IsOutdated() const {
  const std::shared_ptr<const LearnedTable> learned =
      FindLearnedTable(entry().relid, std::set<AttrNumber>());
  return !learned || joined_->summary().ChangedRows(entry().relid, learned->description()) >
                         kMostChanged * joined_->synopsis().table_rows();
}

// Of the partitions that the query reads, as after TRUNCATE or a change of type.
bool JoinInput::HasNewFiles() const {
  double rows = 0;
  double replaced = 0;
  for (int i = 1; i < root_->simple_rel_array_size; ++i) {
    const RelOptInfo* child = root_->simple_rel_array[i];
    if (child == nullptr ||
        !Call([&] { return bms_equal(child->top_parent_relids, rel_->relids); })) {
      continue;
    }
    const stored::JoinPart* then = joined_->summary().FindPart(root_->simple_rte_array[i]->relid);
    if (then == nullptr) continue;
    rows += then->rows();
    if (FileOf(OpenRelation(then->id(), NoLock).get()) != then->file()) replaced += then->rows();
  }
  return replaced > kMostChanged * rows;
}

size_t JoinInput::AddTo(estimate::JoinEstimator& estimator) {
  const estimate::Synopsis& synopsis = joined_->synopsis();
  ClauseReader reader(root_, rel_->relid, joined_->columns(), synopsis.model());
  if (purpose_ == Purpose::kPlan) reader.AllowTrials(synopsis.table_rows() / kRowsPerTrial);
  std::optional<estimate::Predicate> filter;
  List* unread = NIL;
  for (RestrictInfo* clause : Each<RestrictInfo>(rel_->baserestrictinfo)) {
    if (clause->pseudoconstant) continue;
    if (const std::optional<estimate::Predicate> read = reader.Read(As<Node>(clause->clause))) {
      filter = filter ? filter->And(*read) : *read;
    } else {
      unread = Call([&] { return lappend(unread, clause); });
    }
  }
  read_all_ = unread == NIL;
  if (purpose_ == Purpose::kCount) {
    return estimator.AddTable(filter ? estimate::Selection(synopsis, *filter, std::nullopt)
                                     : estimate::Selection(synopsis));
  }

  // Whatever the synopsis says of the filters, the table keeps the rows that its scan has.
  const bool knows_size = !entry().inh || rel_->baserestrictinfo == NIL;
  const double growth =
      knows_size ? std::max(entry().inh ? rel_->rows : rel_->tuples, 1.0) / synopsis.table_rows()
                 : 1;
  const double rows = rel_->rows / growth;
  const double unread_share = Call([&] {
    return clauselist_selectivity(root_, unread, static_cast<int>(rel_->relid), JOIN_INNER,
                                  nullptr);
  });
  estimate::Selection selection =
      filter ? estimate::Selection(synopsis, *filter,
                                   std::min(rows / unread_share, synopsis.table_rows()))
             : estimate::Selection(synopsis);
  const double passing =
      read_all_ ? std::max(rows / selection.rows(), 1.0) : rows / selection.rows();
  return estimator.AddTable(std::move(selection), growth, passing);
}

}  // namespace ufl::pg
