#pragma once

// What a count is a count of, in the terms that a sample can estimate.

#include "core/count/bounds.h"
#include "pg/backend/server.h"

namespace ufl::pg {

struct Shape {
  // The count is what this leaves of the rows or groups below.
  count::Window window;
  // A join or a UNION ALL. Without keys its rows are counted, and with keys, which are then its
  // outputs, its distinct rows. Null if the count is neither.
  const Query* rows = nullptr;
  // A SortGroupClause for each key.
  List* keys = NIL;
  // With keys: the query that has a row for each group, and an expression over it, as the first
  // entry of a range table, for each key.
  const Query* groups = nullptr;
  List* key_columns = NIL;
};

// Takes apart a query whose rows are to be counted. May longjmp.
[[nodiscard]] Shape ShapeOf(Query* query);

// Whether any part of it has a LIMIT or an OFFSET. May longjmp.
[[nodiscard]] bool HasWindow(const Query* query);

}  // namespace ufl::pg
