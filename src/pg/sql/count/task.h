#pragma once

// One call of approx_count: what was asked, and the best answer so far. Everything here throws.

#include <cstdint>
#include <optional>
#include <string>

#include "core/count/bounds.h"
#include "pg/planner/recording.h"
#include "pg/query/count/counting_query.h"
#include "pg/query/count/deadline.h"
#include "pg/query/count/shape.h"

namespace ufl::pg {

struct Goal {
  std::optional<double> max_error;
  std::optional<TimestampTz> deadline;
};

struct Count {
  int64_t estimate = 0;
  std::optional<int64_t> low;
  std::optional<int64_t> high;
  bool exact = false;
  std::string method;
};

class Task {
 public:
  // Plans the exact count, and so checks the caller's privileges.
  Task(const Statement& statement, const CountingQuery& counting, ParamListInfo parameters,
       Goal goal);

  [[nodiscard]] const Statement& statement() const { return statement_; }
  [[nodiscard]] const CountingQuery& counting() const { return counting_; }
  [[nodiscard]] ParamListInfo parameters() const { return parameters_; }
  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] PlannedStmt* exact_plan() const { return exact_.plan; }
  [[nodiscard]] Cost exact_cost() const { return exact_.plan->planTree->total_cost; }
  [[nodiscard]] const std::optional<Count>& best() const { return best_; }

  [[nodiscard]] PlanWithState PlanCopy(const Query* query) const;
  [[nodiscard]] const Shape& shape();

  // The count is what the window leaves of the rows that pass this level's FROM and WHERE.
  struct PlannedRows {
    PlannerInfo* root = nullptr;  // Null if there is no such level.
    count::Window window;
  };
  [[nodiscard]] const PlannedRows& planned_rows();

  // Whether only an exact count can be the answer, however long it takes.
  [[nodiscard]] bool NeedsExact() const { return goal_.max_error == 0 && !goal_.deadline; }
  // What a sample aims for.
  [[nodiscard]] double WantedError() const;

  // Keeps the narrowest of all offers. Returns whether this one meets max_error, if there is one.
  bool Offer(const count::Bounds& bounds, const char* method);
  void SetGuess(int64_t rows) { best_ = {.estimate = rows, .method = "planner"}; }
  void SetExact(int64_t rows) { best_ = {rows, rows, rows, true, "count"}; }

  // Runs a part of an estimate. Returns false if time ran out, or if it failed: a query that was
  // rearranged can raise an error that the user's would not, and counting exactly will tell.
  bool Attempt(FunctionRef<bool()> body) const;

 private:
  const Statement& statement_;
  const CountingQuery& counting_;
  ParamListInfo parameters_;
  Goal goal_;
  PlanWithState exact_;
  std::optional<Shape> shape_;
  std::optional<PlannedRows> planned_rows_;
  std::optional<Count> best_;
};

// At least 1, since only counting may answer 0. Past bigint it throws.
[[nodiscard]] int64_t RoundEstimate(double rows);

}  // namespace ufl::pg
