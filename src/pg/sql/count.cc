// approx_count and ufl_qa.count_detail.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/planner/hooks.h"
#include "pg/planner/model_count.h"
#include "pg/query/column_type.h"
#include "pg/query/counting_query.h"
#include "pg/query/deadline.h"
#include "pg/query/join_count.h"

extern "C" {
#include <executor/executor.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <utils/selfuncs.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

// In the planner's units, about a millisecond.
constexpr double kCheapCost = 500;
constexpr double kLongestTimeLimit = USECS_PER_DAY;

struct Request {
  std::string query;
  Datum parameters;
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

Request ReadRequest(const Arguments& arguments) {
  Request request{arguments.Text("query"), arguments.Get("params")};
  if (const auto given = arguments.Find("max_error")) {
    const double error = DatumGetFloat8(*given);
    if (!(error >= 0 && error <= 1)) {
      throw Error(ErrorKind::kInvalidParameter, "max_error must be between 0 and 1");
    }
    request.max_error = error;
  }
  if (const auto given = arguments.Find("time_limit")) {
    const double microseconds = Call([&] { return ScalarOf(*given, INTERVALOID); }).value_or(0);
    if (microseconds <= 0 || microseconds > kLongestTimeLimit) {
      throw Error(ErrorKind::kInvalidParameter, "time_limit must be above 0 and at most 1 day");
    }
    request.deadline = GetCurrentTimestamp() + static_cast<int64_t>(microseconds);
  }
  return request;
}

// Whether the estimate is close enough to every count in its interval.
bool Meets(const ModelCount& count, std::optional<double> max_error) {
  return !max_error || (*max_error > 0 && count.estimate - count.low <= *max_error * count.low &&
                        count.high - count.estimate <= *max_error * count.high);
}

Count FromModel(const ModelCount& count) {
  return {std::llround(count.estimate), std::llround(count.low), std::llround(count.high), false,
          "model"};
}

// What the planner expects the count to be. May longjmp.
double ExpectedCount(PlannerInfo* root) {
  int only = 0;
  const RelOptInfo* rel = bms_get_singleton_member(root->all_baserels, &only)
                              ? find_base_rel(root, only)
                              : find_join_rel(root, root->all_baserels);
  if (rel == nullptr) return 1;
  const auto* count = As<Aggref>(linitial_node(TargetEntry, root->parse->targetList)->expr);
  if (count->aggdistinct == NIL) return rel->rows;
  return estimate_num_groups(root, get_sortgrouplist_exprs(count->aggdistinct, count->args),
                             rel->rows, nullptr, nullptr);
}

// The last resort, once time is up.
Count FromPlanner(PlannerInfo* root) {
  const double rows = root != nullptr ? Call([&] { return ExpectedCount(root); }) : 1;
  if (rows >= 0x1p63) throw Error(ErrorKind::kOutOfRange, "the count is out of range for bigint");
  return {.estimate = std::max(std::llround(rows), 1LL), .method = "planner"};
}

int64_t CountExactly(const Statement& statement, const CountingQuery& counting, PlannedStmt* plan,
                     ParamListInfo parameters) {
  const Cost cost = plan->planTree->total_cost;
  if (cost > kCheapCost && counting.rows != nullptr) {
    if (const auto rows = CountJoin(statement, counting.rows, parameters, cost)) return *rows;
  }
  return ExecuteCount(plan, statement.text, parameters);
}

PlanWithState PlanCopy(const Query* query, const Statement& statement, ParamListInfo parameters) {
  const PlanWithState planned =
      PlanKeepingState(Call([&] { return Copy(query); }), statement.text, parameters);
  RequirePrivileges(planned.plan);
  return planned;
}

Count Answer(const Request& request, const Statement& statement, const CountingQuery& counting) {
  ParamListInfo parameters = BindParameters(statement, request.parameters);
  const PlanWithState planned = PlanCopy(counting.query, statement, parameters);
  const auto rows_root = [&] {
    if (counting.rows == nullptr || counting.rows == counting.query) return planned.root;
    return PlanCopy(counting.rows, statement, parameters).root;
  };
  const auto ask_models = [&] {
    return counting.rows != nullptr ? CountByModels(rows_root()) : std::nullopt;
  };
  if (planned.plan->planTree->total_cost > kCheapCost && request.max_error != 0) {
    const std::optional<ModelCount> modelled = ask_models();
    if (modelled && Meets(*modelled, request.max_error)) return FromModel(*modelled);
  }
  int64_t rows = 0;
  const auto count = [&] { rows = CountExactly(statement, counting, planned.plan, parameters); };
  if (FinishBy(request.deadline, count)) return {rows, rows, rows, true, "count"};
  const std::optional<ModelCount> modelled = ask_models();
  return modelled ? FromModel(*modelled) : FromPlanner(rows_root());
}

Count CountRows(FunctionCallInfo call) {
  const ScratchContext scratch;
  const Request request = ReadRequest(Arguments(call));
  const Statement statement = ParseStatement(request.query, Parameters::kInferred);
  const CountingQuery counting = MakeCountingQuery(statement);
  Count count;
  ReadOnly([&] { count = Answer(request, statement, counting); });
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
