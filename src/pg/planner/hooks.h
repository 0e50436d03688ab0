#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/pathnodes.h>
#include <nodes/plannodes.h>
}

namespace ufl::pg {

// Called once, as the library loads. That can be in the middle of planning a query, so nothing may
// rely on an earlier hook having run for it.
void InstallPlannerHooks();

struct PlanWithState {
  PlannedStmt* plan;
  // The planner's state for the outermost query; null if that scans nothing.
  PlannerInfo* root;
};

// Plans a query, and changes it in doing so. Throws.
[[nodiscard]] PlanWithState PlanKeepingState(Query* query, const char* text,
                                             ParamListInfo parameters);

}  // namespace ufl::pg
