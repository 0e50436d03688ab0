#pragma once

// Counts an acyclic join in the time of reading its inputs, with the engine behind the regressions.

#include <cstdint>
#include <optional>

#include "pg/query/statement.h"

namespace ufl::pg {

// The rows that pass the FROM and WHERE of a count(*), under the active snapshot. Nothing where the
// executor had better count: the query is no join that can be split, its plan of this cost is far
// cheaper than reading the inputs, or reading them failed. Throws.
[[nodiscard]] std::optional<int64_t> CountJoin(const Statement& statement, const Query* counting,
                                               ParamListInfo parameters, Cost executor_cost);

}  // namespace ufl::pg
