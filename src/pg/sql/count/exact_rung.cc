#include "pg/query/count/join_count.h"
#include "pg/sql/count/rungs.h"

namespace ufl::pg {
namespace {

// In the planner's units, about a millisecond.
constexpr double kCheapCost = 500;

int64_t CountAll(const Task& task) {
  if (task.exact_cost() > kCheapCost && task.counting().rows != nullptr) {
    const std::optional<int64_t> rows =
        CountJoin(task.statement(), task.counting().rows, task.parameters(), task.exact_cost());
    if (rows) return *rows;
  }
  return ExecuteCount(task.exact_plan(), task.statement().text, task.parameters());
}

}  // namespace

bool CountIfCheap(Task& task) { return task.exact_cost() <= kCheapCost && CountExactly(task); }

bool CountExactly(Task& task) {
  return FinishBy(task.goal().deadline, [&] { task.SetExact(CountAll(task)); });
}

}  // namespace ufl::pg
