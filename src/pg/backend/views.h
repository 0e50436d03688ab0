#pragma once

#include "pg/backend/server.h"

namespace ufl::pg {

// Before version 16, a view's query begins with two entries for the view itself.
inline Oid ViewBehind(const RangeTblEntry* subquery) {
  const List* entries = subquery->subquery->rtable;
  const auto* first = entries == NIL ? nullptr : As<RangeTblEntry>(linitial(entries));
  const bool is_view = first != nullptr && first->rtekind == RTE_RELATION && !first->inFromCl &&
                       strcmp(first->eref->aliasname, "old") == 0;
  return is_view ? first->relid : InvalidOid;
}

}  // namespace ufl::pg
