#pragma once

// From the query that a user wants counted to one that counts it. Everything here throws.

#include "pg/query/statement.h"

namespace ufl::pg {

struct CountingQuery {
  // Returns at most one row, which holds the count as a bigint.
  Query* query;
  // Whether that is the number of rows which pass its FROM and WHERE.
  bool counts_rows;
};

// Takes the statement's query apart. Refuses one with a volatile function.
[[nodiscard]] CountingQuery MakeCountingQuery(const Statement& statement);

// Reads an array of texts as the statement's parameters.
[[nodiscard]] ParamListInfo BindParameters(const Statement& statement, Datum texts);

}  // namespace ufl::pg
