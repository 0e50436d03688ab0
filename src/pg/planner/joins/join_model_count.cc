#include "pg/planner/joins/join_model_count.h"

namespace ufl::pg {

// No table has a synopsis yet.
std::optional<JoinModelCount> CountJoinBySynopses(PlannerInfo* /*root*/) { return std::nullopt; }

}  // namespace ufl::pg
