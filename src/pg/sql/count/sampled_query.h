#pragma once

// A query that runs on chosen pages of its driving table, as the caller and under the active
// snapshot. It lives in the current memory context, and everything here throws.

#include <map>
#include <optional>
#include <span>

#include "pg/query/count/chosen_pages.h"
#include "pg/sql/count/task.h"

namespace ufl::pg {

class SampledQuery {
 public:
  // Nothing unless a sample of pages can bound the query's rows.
  [[nodiscard]] static std::optional<SampledQuery> Of(const Task& task, const Query* rows);

  [[nodiscard]] uint64_t pages() const { return numbers_.size(); }
  [[nodiscard]] double most_rows_per_page() const { return most_rows_per_page_; }
  // Whether it only filters, and has no outputs. Then a run costs nothing but its pages.
  [[nodiscard]] bool is_plain() const { return scans_ != NIL; }
  // Of one run, in the planner's units.
  [[nodiscard]] Cost CostOf(uint64_t pages) const;

  // In both, the pages ascend, and one may be reported many times. A row comes taken apart.
  void CountRows(std::span<const uint64_t> pages, FunctionRef<void(uint64_t, double)> add) const;
  void ReadRows(std::span<const uint64_t> pages,
                FunctionRef<void(uint64_t, const TupleTableSlot*)> receive) const;

 private:
  SampledQuery(const Task& task, const Query* query) : task_(&task), query_(query) {}

  [[nodiscard]] PlannedStmt* PlanFor(uint64_t pages) const;

  const Task* task_;
  const Query* query_;
  PageNumbers numbers_;
  double most_rows_per_page_ = 0;
  PlannedStmt* first_plan_ = nullptr;
  List* scans_ = NIL;
  mutable std::map<uint64_t, PlannedStmt*> plans_;  // By the number of pages.
};

}  // namespace ufl::pg
