#include "pg/query/count/join_count.h"

#include <utility>

#include "core/join/join_walk.h"
#include "pg/backend/boundary.h"
#include "pg/query/count/counting_query.h"
#include "pg/query/count/deadline.h"
#include "pg/query/factorized_source.h"

namespace ufl::pg {
namespace {

// The planner can miss a join's growth by orders of magnitude, while the engine never takes much
// longer than its inputs. So the executor keeps a join only if its plan, through an index perhaps,
// costs less than this part of theirs.
constexpr double kLeastCostRatio = 0.25;

std::optional<int64_t> Walk(const Statement& statement, Split split, Cost executor_cost) {
  FactorizedSource source(statement, std::move(split), {});
  Cost input_cost = 0;
  for (const JoinNode& node : source.tree()) input_cost += source.Estimates(node.input).total_cost;
  std::optional<int64_t> rows;
  if (executor_cost > kLeastCostRatio * input_cost) {
    rows = JoinWalk(source.tree(), source.sources()).Count();
  }
  source.Close();
  return rows;
}

}  // namespace

std::optional<int64_t> CountJoin(const Statement& statement, const Query* counting,
                                 ParamListInfo parameters, Cost executor_cost) {
  const Statement rows{statement.text, Call([&] { return CountedRows(counting, parameters); })};
  Split split = SplitSource(rows.query, {}, Caution::kNone);
  if (split.inputs.size() < 2) return std::nullopt;
  // The engine evaluates expressions for rows that the join drops, and cannot spill to disk. Where
  // either ends in an error, the executor tells whether the query really has one.
  std::optional<int64_t> count;
  Succeeds([&] { count = Walk(rows, std::move(split), executor_cost); });
  return count;
}

}  // namespace ufl::pg
