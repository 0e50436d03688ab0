#include "pg/planner/filter_plan.h"

#include "pg/backend/boundary.h"
#include "pg/query/count/counting_query.h"

namespace ufl::pg {

void PlanFilter(const std::string& query, std::optional<Datum> parameters,
                FunctionRef<void(PlannerInfo*)> visit) {
  const ScratchContext scratch;
  const Statement statement =
      ParseStatement(query, parameters ? Parameters::kInferred : Parameters::kRefused);
  const CountingQuery counting = MakeCountingQuery(statement);
  ReadOnly([&] {
    if (counting.rows == nullptr) return visit(nullptr);
    const PlanWithState planned =
        PlanKeepingState(Call([&] { return Copy(counting.rows); }), statement.text,
                         parameters ? BindParameters(statement, *parameters) : nullptr);
    RequirePrivileges(planned.plan);
    visit(planned.root);
  });
}

}  // namespace ufl::pg
