#include "pg/query/shards/exposure.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <utils/rls.h>
}

namespace ufl::pg {
namespace {

bool MaySelectFrom(Oid relation) {
  const Datum schema = ObjectIdGetDatum(get_rel_namespace(relation));
  return pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
         DatumGetBool(
             DirectFunctionCall2(has_schema_privilege_id, schema, CStringGetTextDatum("USAGE")));
}

// Row security and user mappings are those of the view's owner too.
bool ShowsMoreToOwner(Oid table) {
  const List* tables = find_all_inheritors(table, NoLock, nullptr);
  for (int i = 0; i < list_length(tables); ++i) {
    if (get_rel_relkind(list_nth_oid(tables, i)) == RELKIND_FOREIGN_TABLE) return true;
  }
  return !MaySelectFrom(table) || check_enable_rls(table, InvalidOid, true) == RLS_ENABLED;
}

bool Hides(Node* node, void* /*context*/) {
  if (node == nullptr) return false;
  if (!IsA(node, Query)) return expression_tree_walker(node, AsWalker(Hides), nullptr);
  auto* query = As<Query>(node);
  const auto hides = [&](RangeTblEntry* entry) {
    if (entry->rtekind == RTE_SUBQUERY) {
      // A view that was not merged gives only what it shows.
      const Oid view = ViewBehind(entry);
      return !(OidIsValid(view) && MaySelectFrom(view)) &&
             Hides(As<Node>(entry->subquery), nullptr);
    }
    const Oid owner = entry->rtekind == RTE_RELATION ? CheckedAs(query, entry) : InvalidOid;
    return OidIsValid(owner) && owner != GetUserId() && ShowsMoreToOwner(entry->relid);
  };
  return std::ranges::any_of(Each<RangeTblEntry>(query->rtable), hides) ||
         query_tree_walker(query, AsWalker(Hides), nullptr, QTW_IGNORE_RT_SUBQUERIES);
}

}  // namespace

bool CallerCouldRead(Query* query) { return !Hides(As<Node>(query), nullptr); }

}  // namespace ufl::pg
