#pragma once

// One table of a join, with its synopsis. Everything here throws.

#include <memory>

#include "core/estimate/joins/join_estimator.h"
#include "pg/catalog/joins/joined_table.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// A count ignores the planner's switches and its estimates, and takes no clause on trust.
enum class Purpose : bool { kPlan, kCount };

class JoinInput {
 public:
  JoinInput(PlannerInfo* root, RelOptInfo* rel, Purpose purpose);

  // Null if it has none that may be used.
  [[nodiscard]] const JoinedTable* joined() const { return obstacle_ ? nullptr : joined_.get(); }
  // Why not, as the end of a sentence that begins with the table's name.
  [[nodiscard]] const char* obstacle() const { return obstacle_; }
  [[nodiscard]] bool has_read_every_clause() const { return read_all_; }

  // Filters the synopsis, and returns the table's number in the estimator.
  size_t AddTo(estimate::JoinEstimator& estimator);

 private:
  [[nodiscard]] const char* FindObstacle();
  [[nodiscard]] bool MayReadSources() const;
  [[nodiscard]] bool IsOutdated() const;
  [[nodiscard]] bool HasNewFiles() const;
  [[nodiscard]] const RangeTblEntry& entry() const { return *root_->simple_rte_array[rel_->relid]; }

  PlannerInfo* root_;
  RelOptInfo* rel_;
  Purpose purpose_;
  std::shared_ptr<const JoinedTable> joined_;
  const char* obstacle_;
  bool read_all_ = true;
};

}  // namespace ufl::pg
