#include "pg/query/count/join_count.h"
#include "pg/sql/count/rungs.h"

namespace ufl::pg {
namespace {

// In the planner's units, about a millisecond.
constexpr double kCheapCost = 500;
// Through an index it charges each row a read from the disk, and so many take no longer.
constexpr double kFewRows = 500;
constexpr double kCostOfRow = 4;

bool IsCheap(const ::Plan* count) {
  const ::Plan* scan = count->lefttree;
  const bool finds_few = scan != nullptr && (IsA(scan, IndexScan) || IsA(scan, BitmapHeapScan)) &&
                         scan->plan_rows <= kFewRows;
  return count->total_cost <= kCheapCost + (finds_few ? kCostOfRow * scan->plan_rows : 0);
}

int64_t CountAll(const Task& task) {
  if (task.exact_cost() > kCheapCost && task.counting().rows != nullptr) {
    const std::optional<int64_t> rows =
        CountJoin(task.statement(), task.counting().rows, task.parameters(), task.exact_cost());
    if (rows) return *rows;
  }
  return ExecuteCount(task.exact_plan(), task.statement().text, task.parameters());
}

}  // namespace

bool CountIfCheap(Task& task) { return IsCheap(task.exact_plan()->planTree) && CountExactly(task); }

bool CountExactly(Task& task) {
  return FinishBy(task.goal().deadline, [&] { task.SetExact(CountAll(task)); });
}

}  // namespace ufl::pg
