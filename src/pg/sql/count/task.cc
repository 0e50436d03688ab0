#include "pg/sql/count/task.h"

#include <algorithm>
#include <cmath>

#include "pg/backend/boundary.h"

namespace ufl::pg {
namespace {

constexpr double kDefaultError = 0.1;
constexpr double kPastBigint = 0x1p63;

}  // namespace

Task::Task(const Statement& statement, const CountingQuery& counting, ParamListInfo parameters,
           Goal goal)
    : statement_(statement),
      counting_(counting),
      parameters_(parameters),
      goal_(goal),
      exact_(PlanCopy(counting.query)) {}

PlanWithState Task::PlanCopy(const Query* query) const {
  const PlanWithState planned =
      PlanKeepingState(Call([&] { return Copy(query); }), statement_.text, parameters_);
  RequirePrivileges(planned.plan);
  return planned;
}

const Shape& Task::shape() {
  if (!shape_ && counting_.rows == nullptr) shape_.emplace();
  if (!shape_) shape_ = Call([&] { return ShapeOf(CountedRows(counting_.rows, parameters_)); });
  return *shape_;
}

const Task::PlannedRows& Task::planned_rows() {
  if (planned_rows_) return *planned_rows_;
  PlannedRows& rows = planned_rows_.emplace(PlannedRows{});
  if (counting_.rows == nullptr) return rows;
  if (Call([&] { return HasWindow(counting_.rows); }) && shape().rows != nullptr &&
      shape().keys == NIL) {
    rows = {PlanCopy(shape().rows).root, shape().window};
  } else {
    rows.root = counting_.rows == counting_.query ? exact_.root : PlanCopy(counting_.rows).root;
  }
  return rows;
}

double Task::WantedError() const { return goal_.max_error.value_or(kDefaultError); }

bool Task::Offer(const count::Bounds& bounds, const char* method) {
  const int64_t estimate = RoundEstimate(bounds.estimate);
  const int64_t low = std::min<int64_t>(std::llround(bounds.low), estimate);
  const int64_t high = bounds.high < kPastBigint
                           ? std::max<int64_t>(std::llround(bounds.high), estimate)
                           : INT64_MAX;
  const bool suffices =
      bounds.high >= 0.5 &&
      (!goal_.max_error || (*goal_.max_error > 0 && bounds.RelativeError() <= *goal_.max_error));
  if (suffices || !best_ ||
      high - low <= best_->high.value_or(INT64_MAX) - best_->low.value_or(0)) {
    best_ = {estimate, low, high, false, method};
  }
  return suffices;
}

bool Task::Attempt(FunctionRef<bool()> body) const {
  bool result = false;
  return FinishBy(goal_.deadline, [&] { Succeeds([&] { result = body(); }); }) && result;
}

int64_t RoundEstimate(double rows) {
  if (rows >= kPastBigint) {
    throw Error(ErrorKind::kOutOfRange, "the count is out of range for bigint");
  }
  return std::max(std::llround(rows), 1LL);
}

}  // namespace ufl::pg
