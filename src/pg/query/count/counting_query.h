#pragma once

// From the query that a user wants counted to one that counts it. Everything here throws.

#include "pg/query/statement.h"

namespace ufl::pg {

struct CountingQuery {
  // Returns at most one row, which holds the count as a bigint.
  const Query* query;
  // A count(*) with the same answer, which is then the rows that pass its FROM and WHERE. It is
  // `query` itself, or null, or one that may fail where `query` would not: the argument of a count
  // is evaluated after the filters, and in WHERE it may come before them.
  const Query* rows;
};

// Takes the statement's query apart. Refuses one with a volatile function.
[[nodiscard]] CountingQuery MakeCountingQuery(const Statement& statement);

// The rows of CountingQuery::rows themselves, with no outputs and the parameters as constants. May
// longjmp.
[[nodiscard]] Query* CountedRows(const Query* counting, ParamListInfo parameters);

// Reads an array of texts as the statement's parameters.
[[nodiscard]] ParamListInfo BindParameters(const Statement& statement, Datum texts);

}  // namespace ufl::pg
