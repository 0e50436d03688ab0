#pragma once

// The ways to a count. Each may offer the task an answer, and returns whether that ends the climb.
// One that has no way to help declines at once. Everything here throws.

#include "pg/sql/count/task.h"

namespace ufl::pg {

bool AskShards(Task& task);
bool CountIfCheap(Task& task);
bool AskTableModels(Task& task);
bool AskJoinSynopses(Task& task);
bool SamplePages(Task& task);
bool SampleGroups(Task& task);
bool CountExactly(Task& task);

// Tries them in this order. If time runs out before any has an answer, the planner guesses.
[[nodiscard]] Count Climb(Task& task);

}  // namespace ufl::pg
