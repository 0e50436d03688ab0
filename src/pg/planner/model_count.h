#pragma once

#include <optional>

#include "core/count/bounds.h"
#include "pg/backend/server.h"

extern "C" {
#include <datatype/timestamp.h>
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// The rows that pass a planned query's FROM and WHERE, under the active snapshot. Nothing unless
// models answer for all of it: one table or its partitions, every clause read, every row visible to
// the user, and too little changed since learning to matter for this count. Throws.
[[nodiscard]] std::optional<count::Bounds> CountByModels(PlannerInfo* root,
                                                         std::optional<TimestampTz> deadline);

}  // namespace ufl::pg
