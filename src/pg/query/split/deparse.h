#pragma once

// The pieces of a split source as text again. Everything here throws, and never longjmps.

#include <string>

#include "pg/backend/server.h"
#include "pg/query/split/input_query.h"

namespace ufl::pg {

// As SQL that qualifies its names, and whose constants don't depend on the session's settings.
// The query is flattened or wrapped. Row security is left out: it applies again when run.
[[nodiscard]] std::string SqlOf(const Query* query);
// Likewise for one of the input's keys, values or late filters. The input's query has the alias.
[[nodiscard]] std::string SqlOf(const InputQuery& input, const Node* expression,
                                const std::string& alias = "r");
[[nodiscard]] std::string CollateClauseFor(Oid collation);

// The same expression for people, by the names that the source gives its tables and columns.
[[nodiscard]] std::string InUsersWords(const InputQuery& input, const Node* expression);

}  // namespace ufl::pg
