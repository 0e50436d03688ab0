#pragma once

#include <optional>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// A number of rows, with bounds that hold the truth 95 times in 100.
struct ModelCount {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// The rows that pass a planned query's FROM and WHERE, under the active snapshot. Nothing unless
// models answer for all of it: one table or its partitions, every clause read, every row visible to
// the user, and too little changed since learning to matter for this count. Throws.
[[nodiscard]] std::optional<ModelCount> CountByModels(PlannerInfo* root);

}  // namespace ufl::pg
