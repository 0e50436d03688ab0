#include "pg/query/join_count.h"

#include <utility>

#include "core/join/join_walk.h"
#include "pg/backend/boundary.h"
#include "pg/query/factorized_source.h"

namespace ufl::pg {
namespace {

// The planner can miss a join's growth by orders of magnitude, while the engine never takes much
// longer than its inputs. So the executor keeps a join only if its plan, through an index perhaps,
// costs less than this part of theirs.
constexpr double kLeastCostRatio = 0.25;

// The two functions below may longjmp.

Node* WithValues(Node* node, ParamListInfoData* parameters) {
  if (node == nullptr) return nullptr;
  if (IsA(node, Query)) {
    return As<Node>(query_tree_mutator(As<Query>(node), AsWalker(WithValues), parameters, 0));
  }
  const auto* used = As<Param>(node);
  if (!IsA(node, Param) || used->paramkind != PARAM_EXTERN) {
    return expression_tree_mutator(node, AsWalker(WithValues), parameters);
  }
  const ParamExternData& given = parameters->params[used->paramid - 1];
  return As<Node>(makeConst(used->paramtype, used->paramtypmod, used->paramcollid,
                            get_typlen(used->paramtype), given.value, given.isnull,
                            get_typbyval(used->paramtype)));
}

Query* CountedRows(const Query* counting, ParamListInfo parameters) {
  auto* rows = As<Query>(WithValues(As<Node>(Copy(counting)), parameters));
  rows->hasAggs = false;
  rows->targetList = NIL;
  return rows;
}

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
  try {
    InSubtransaction([&] { count = Walk(rows, std::move(split), executor_cost); });
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::kOutOfRange) throw;
  }
  return count;
}

}  // namespace ufl::pg
