#pragma once

// What we rely on in the plan nodes of postgres_fdw. Its private list has held the remote query,
// the retrieved columns and the size of a fetch, in that order, since version 9.6.

#include <climits>

#include "pg/backend/versions.h"

extern "C" {
#include <nodes/plannodes.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {

inline const char* RemoteSql(const ForeignScan* scan) {
  return strVal(linitial(scan->fdw_private));
}

// For each column of the remote query, its number in the scan's row.
inline const List* RetrievedColumns(const ForeignScan* scan) {
  return As<List>(lsecond(scan->fdw_private));
}

// Has the scan run this query, of one column. May longjmp.
inline void SetRemoteSql(ForeignScan* scan, const char* sql) {
  // Most answers need one fetch, and no cancel waits long for the pieces of a large one.
  constexpr int kRowsPerFetch = 128;
  scan->fdw_private = lappend(lappend(NIL, makeString(pstrdup(sql))), lappend_int(NIL, 1));
  scan->fdw_private = lappend(scan->fdw_private, makeInteger(kRowsPerFetch));
}

// The role whose user mapping the scan uses: the owner of a view, or else the caller.
inline Oid MappedUser(const ForeignScan* scan, [[maybe_unused]] const PlannedStmt* plan) {
  const Oid owner = UFL_SINCE_16(
      scan->checkAsUser, rt_fetch(bms_next_member(scan->fs_relids, -1), plan->rtable)->checkAsUser);
  return OidIsValid(owner) ? owner : GetUserId();
}

// One that prunes nothing. May longjmp.
inline Append* MakeAppend(List* nodes) {
  Append* append = makeNode(Append);
  append->appendplans = nodes;
  append->first_partial_plan = list_length(nodes);
  UFL_SINCE_18(append->part_prune_index = -1, );
  return append;
}

}  // namespace ufl::pg
