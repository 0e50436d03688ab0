#pragma once

#include <optional>

#include "core/base/function_ref.h"
#include "pg/query/json_facts.h"

namespace ufl::pg {

// The share of the rows that pass `doc @> '{…}'`, `doc ? 'key'`, `doc ->> 'key' = 'text'` or its
// form with IN, also further down a path, as if their facts were independent. Nothing for any
// other clause. `share_of` gives nothing for a fact that it doesn't know. Throws.
[[nodiscard]] std::optional<double> GuessJsonClause(
    Node* clause, FunctionRef<std::optional<double>(estimate::Fact)> share_of);

}  // namespace ufl::pg
