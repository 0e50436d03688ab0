#include "pg/query/factorized_source.h"

#include "pg/backend/lists.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <executor/executor.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
}

namespace ufl::pg {

FactorizedSource::FactorizedSource(const Statement& statement, Split split,
                                   std::span<const ValueUse> uses, List* plans)
    : split_(std::move(split)) {
  std::vector<double> sizes;
  for (size_t i = 0; i < split_.inputs.size(); ++i) {
    AddFeed(statement, *split_.inputs[i], plans == NIL ? nullptr : Nth<PlannedStmt>(plans, i));
    // Only the root is scanned just once, and a scan also pays for the rows that it filters out.
    sizes.push_back(Estimates(i).plan_rows +
                    (pages(i) != nullptr ? 10 * Estimates(i).total_cost : 0));
  }
  tree_ = split_.Tree(sizes);
  for (const Equality& equality : split_.equalities) coders_.emplace_back(equality, false);
  for (size_t i = 0; i < inputs_.size(); ++i) AddReader(i, uses);
}

void FactorizedSource::AddFeed(const Statement& statement, const InputQuery& query,
                               PlannedStmt* given) {
  Input& input = inputs_.emplace_back();
  PlannedStmt* plan = given != nullptr ? given : Plan(query.query, statement.text, 0);
  input.pages = PageFeed::For(plan);
  if (input.pages == nullptr) {
    // Our own expressions run while the executor does, and so in parallel mode if it is.
    if (plan->planTree->total_cost > parallel_setup_cost &&
        Call([&] { return max_parallel_hazard(statement.query); }) != PROPARALLEL_UNSAFE) {
      plan = Plan(query.query, statement.text, CURSOR_OPT_PARALLEL_OK);
    }
    input.executor = std::make_unique<ExecutorFeed>(plan, statement.text, nullptr);
  }
  plans_ = Call([&] { return lappend(plans_, plan); });
}

void FactorizedSource::AddReader(size_t input, std::span<const ValueUse> uses) {
  const InputQuery& query = *split_.inputs[input];
  Input& own = inputs_[input];
  const bool is_root = input == tree_.front().input;
  if (own.executor &&
      (!is_root || Call([&] { return contain_volatile_functions(As<Node>(query.query)); }))) {
    own.executor->RunOnlyOnce();
  }
  std::vector<ValueUse> own_uses;
  for (size_t output = 0; output < uses.size(); ++output) {
    if (split_.places[output].input == input) own_uses.push_back(uses[output]);
  }
  TupleDesc row = Call([&] { return ExecTypeFromTL(query.query->targetList); });
  RowFeed& feed = own.pages ? static_cast<RowFeed&>(*own.pages) : *own.executor;
  own.reader = std::make_unique<InputReader>(query, row, feed, own_uses, coders_, is_root);
  sources_.push_back(own.reader.get());
}

const ::Plan& FactorizedSource::Estimates(size_t input) const {
  return *Nth<PlannedStmt>(plans_, input)->planTree;
}

void FactorizedSource::MakeRootRepeatable() {
  if (const auto& executor = inputs_[tree_.front().input].executor) executor->RunOnlyOnce();
}

void FactorizedSource::Close() {
  for (const Input& input : inputs_) {
    if (input.executor) input.executor->Close();
  }
}

}  // namespace ufl::pg
