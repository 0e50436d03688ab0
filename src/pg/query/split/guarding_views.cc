#include "pg/query/split/guarding_views.h"

#include <algorithm>
#include <ranges>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/split/deparse.h"
#include "pg/query/split/flatten.h"
#include "pg/query/statement.h"

extern "C" {
#include <catalog/pg_class.h>
#include <catalog/pg_inherits.h>
#include <utils/rls.h>
}

namespace ufl::pg {
namespace {

// The functions down to CallerCanRestate() may longjmp.

// Each before those within it.
List* ExpandedViews(Query* query) {
  List* views = NIL;
  AnyNode(query, [&](Node* node) {
    if (IsA(node, RangeTblEntry) && OidIsValid(ViewBehind(As<RangeTblEntry>(node))))
      views = lappend(views, node);
    return false;
  });
  return views;
}

bool ShowsOwnersRowsOf(const Query* query, const RangeTblEntry* entry) {
  const Oid owner = entry->rtekind == RTE_RELATION ? CheckedAs(query, entry) : InvalidOid;
  if (!OidIsValid(owner) || owner == GetUserId()) return false;
  const List* tables = find_all_inheritors(entry->relid, NoLock, nullptr);
  for (int i = 0; i < list_length(tables); ++i) {
    if (get_rel_relkind(list_nth_oid(tables, i)) == RELKIND_FOREIGN_TABLE) return true;
  }
  return check_enable_rls(entry->relid, InvalidOid, true) != RLS_NONE;
}

bool ShowsOwnersRows(Node* node) {
  const auto* query = As<Query>(node);
  return IsA(node, Query) &&
         std::ranges::any_of(Each<RangeTblEntry>(query->rtable),
                             [&](auto* entry) { return ShowsOwnersRowsOf(query, entry); });
}

// A subquery's whole row would not be of the view's type.
bool UsesWholeRow(Query* query, Oid view) {
  const Oid row_type = get_rel_type_id(view);
  return AnyNode(query,
                 [&](Node* node) { return IsA(node, Var) && As<Var>(node)->vartype == row_type; });
}

List* OperatorsOf(Query* query) {
  List* operators = NIL;
  AnyNode(query, [&](Node* node) {
    if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
      operators = list_append_unique_oid(operators, As<OpExpr>(node)->opno);
    return false;
  });
  return operators;
}

void Collapse(RangeTblEntry* entry) {
  entry->relid = ViewBehind(entry);
  entry->rtekind = RTE_RELATION;
  entry->relkind = RELKIND_VIEW;
  entry->rellockmode = AccessShareLock;
  entry->inh = true;
  entry->subquery = nullptr;
  entry->security_barrier = false;
}

// Trying is the sure way to check the rights to tables, columns and schemas. The operators must
// come out the same too, as USING and NULLIF look for theirs in the caller's search path.
bool CallerCanRestate(Query* definition) {
  const std::string text = SqlOf(Call([&] { return Wrap(definition); }));
  bool same = false;
  try {
    InSubtransaction([&] {
      Query* restated = ParseStatement(text).query;
      same = Call([&] {
        return list_difference_oid(OperatorsOf(definition), OperatorsOf(restated)) == NIL;
      });
    });
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
  }
  return same;
}

}  // namespace

Query* WithGuardingViews(const Query* rewritten) {
  Query* query = Call([&] { return Copy(rewritten); });
  const List* views = Call([&] { return ExpandedViews(query); });
  for (auto* view : Each<RangeTblEntry>(views) | std::views::reverse) {
    const bool guards =
        view->security_barrier || Call([&] {
          return AnyNode(view->subquery, ShowsOwnersRows) || UsesWholeRow(query, ViewBehind(view));
        });
    if (guards || !CallerCanRestate(view->subquery)) Collapse(view);
  }
  return query;
}

}  // namespace ufl::pg
