#pragma once

#include "pg/planner/recording.h"

namespace ufl::pg {

// Called once, as the library loads. That can be in the middle of planning a query, so nothing may
// rely on an earlier hook having run for it.
void InstallPlannerHooks();

}  // namespace ufl::pg
