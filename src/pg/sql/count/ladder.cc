#include <array>

#include "pg/backend/boundary.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <optimizer/pathnode.h>
}

namespace ufl::pg {
namespace {

constexpr std::array kRungs = {AskShards,   CountIfCheap, AskTableModels, AskJoinSynopses,
                               SamplePages, SampleGroups, CountExactly};

// May longjmp.
double ExpectedRows(PlannerInfo* root) {
  int only = 0;
  const RelOptInfo* rel = bms_get_singleton_member(root->all_baserels, &only)
                              ? find_base_rel(root, only)
                              : find_join_rel(root, root->all_baserels);
  return rel != nullptr ? rel->rows : 1;
}

Count AskPlanner(Task& task) {
  const Task::PlannedRows& planned = task.planned_rows();
  const double rows =
      planned.root != nullptr ? Call([&] { return ExpectedRows(planned.root); }) : 1;
  return {.estimate = RoundEstimate(planned.window.Keep(rows)), .method = "planner"};
}

}  // namespace

Count Climb(Task& task) {
  for (const auto rung : kRungs) {
    if (rung(task)) break;
  }
  const std::optional<Count>& best = task.best();
  return best ? *best : AskPlanner(task);
}

}  // namespace ufl::pg
