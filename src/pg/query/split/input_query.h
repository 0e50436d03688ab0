#pragma once

#include "core/join/join_tree.h"
#include "pg/backend/server.h"
#include "pg/query/split/grouping.h"

namespace ufl::pg {

// One input of the engine: a query for PostgreSQL, and expressions that the engine evaluates on
// that query's rows. In those, Var(1, n) is the query's n-th output.
struct InputQuery {
  Query* query;
  const char* name;
  const char* reason;  // Why PostgreSQL joins several tables for it; else null.
  JoinKind kind;
  int parent;  // An input's position; unless inner.
  List* keys;
  List* key_classes;  // Of each key: a position in `equalities`.
  List* values;
  List* late_filters;  // For the padded side of a left join: those that come after the padding.
};

struct InputQueries {
  List* inputs;
  List* equalities;  // Of each class of keys.
  List* groups;      // Of each input, as integers.
};

// A query for each group. Each of `values` goes, in order, to the input that has its columns.
// May longjmp.
[[nodiscard]] InputQueries BuildInputs(const Grouping& grouping, const List* values);

}  // namespace ufl::pg
