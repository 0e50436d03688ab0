// approx_count and ufl_qa.count_detail.

#include <string>

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/query/column_type.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr double kLongestTimeLimit = USECS_PER_DAY;

Goal ReadGoal(const Arguments& arguments) {
  Goal goal;
  if (const auto given = arguments.Find("max_error")) {
    const double error = DatumGetFloat8(*given);
    if (!(error >= 0 && error <= 1)) {
      throw Error(ErrorKind::kInvalidParameter, "max_error must be between 0 and 1");
    }
    goal.max_error = error;
  }
  if (const auto given = arguments.Find("time_limit")) {
    const double microseconds = Call([&] { return ScalarOf(*given, INTERVALOID); }).value_or(0);
    if (microseconds <= 0 || microseconds > kLongestTimeLimit) {
      throw Error(ErrorKind::kInvalidParameter, "time_limit must be above 0 and at most 1 day");
    }
    goal.deadline = GetCurrentTimestamp() + static_cast<int64_t>(microseconds);
  }
  return goal;
}

Count CountRows(FunctionCallInfo call) {
  const ScratchContext scratch;
  const Arguments arguments(call);
  const Goal goal = ReadGoal(arguments);
  const Statement statement = ParseStatement(arguments.Text("query"), Parameters::kInferred);
  const CountingQuery counting = MakeCountingQuery(statement);
  Count count;
  ReadOnly([&] {
    Task task(statement, counting, BindParameters(statement, arguments.Get("params")), goal);
    count = Climb(task);
  });
  return count;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_approx_count) { return Int64GetDatum(CountRows(fcinfo).estimate); }

UFL_SQL_FUNCTION(ufl_qa_count_detail) {
  const Count count = CountRows(fcinfo);
  return RowDatum(fcinfo, {count.estimate, count.low, count.high,
                           Cell::Of(BoolGetDatum(count.exact)), count.method});
}

}  // namespace ufl::pg
