#pragma once

#include <optional>
#include <string>

#include "core/base/function_ref.h"
#include "pg/planner/hooks.h"

namespace ufl::pg {

// Plans a count of a user's query, in read-only mode, and shows `visit` the planner's state for its
// FROM and WHERE. That is null if the query scans nothing, or counts something else than the rows
// that pass them. `parameters` is an array of texts. The user needs every privilege that running
// the query would need. Throws.
void PlanFilter(const std::string& query, std::optional<Datum> parameters,
                FunctionRef<void(PlannerInfo*)> visit);

}  // namespace ufl::pg
