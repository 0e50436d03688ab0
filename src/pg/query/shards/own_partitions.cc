#include "pg/query/shards/own_partitions.h"

#include "pg/backend/lists.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <optimizer/paths.h>
}

namespace ufl::pg {
namespace {

// It goes where the server has the name of a transition table, which no table's entry has.
constexpr const char* kMark = "ufl_qa: own partitions";

List* EntriesOf(const Query* query, Oid table) {
  List* entries = NIL;
  AnyNode(const_cast<Query*>(query), [&](Node* node) {
    if (IsA(node, RangeTblEntry) && As<RangeTblEntry>(node)->relid == table)
      entries = lappend(entries, node);
    return false;
  });
  return entries;
}

}  // namespace

Oid LoneTableOf(const Query* input, const Query* whole) {
  Oid table = InvalidOid;
  for (const auto* entry : Each<RangeTblEntry>(input->rtable)) {
    if (entry->rtekind == RTE_RESULT) continue;
    if (entry->rtekind != RTE_RELATION || OidIsValid(table)) return InvalidOid;
    table = entry->relid;
  }
  return list_length(EntriesOf(whole, table)) == 1 ? table : InvalidOid;
}

Query* WithOwnPartitions(const Query* query, Oid table) {
  Query* marked = Copy(query);
  for (auto* entry : Each<RangeTblEntry>(EntriesOf(marked, table))) entry->enrname = pstrdup(kMark);
  return marked;
}

void LeaveOutMarkedShard(PlannerInfo* root, RelOptInfo* rel) {
  if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL || !OidIsValid(rel->serverid)) return;
  const char* mark = root->simple_rte_array[rel->relid]->enrname;
  if (mark != nullptr && strcmp(mark, kMark) == 0 && IsShard(rel->serverid)) mark_dummy_rel(rel);
}

}  // namespace ufl::pg
