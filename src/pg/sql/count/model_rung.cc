#include "pg/planner/model_count.h"
#include "pg/sql/count/rungs.h"

namespace ufl::pg {

bool AskTableModels(Task& task) {
  if (task.NeedsExact()) return false;
  const auto& [root, window] = task.planned_rows();
  const std::optional<count::Bounds> rows = CountByModels(root, task.goal().deadline);
  return rows && task.Offer(window.Keep(*rows), "model");
}

}  // namespace ufl::pg
