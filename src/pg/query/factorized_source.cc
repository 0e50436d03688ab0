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
    : statement_(statement), split_(std::move(split)), uses_(uses.begin(), uses.end()) {
  for (size_t i = 0; i < split_.inputs.size(); ++i)
    AddFeed(plans == NIL ? nullptr : Nth<PlannedStmt>(plans, i));
  AddReaders();
}

FactorizedSource::FactorizedSource(FactorizedSource& whole, size_t input, PlannedStmt* part)
    : statement_(whole.statement_), split_(whole.split_), uses_(whole.uses_) {
  for (size_t i = 0; i < split_.inputs.size(); ++i) {
    AddFeed(i == input ? part : Nth<PlannedStmt>(whole.plans_, i));
    if (i == input || inputs_[i].pages) continue;
    inputs_[i].executor = whole.inputs_[i].executor;
    inputs_[i].executor->RunOnlyOnce();
  }
  AddReaders();
}

void FactorizedSource::AddFeed(PlannedStmt* given) {
  const Query* query = split_.inputs[inputs_.size()]->query;
  Input& input = inputs_.emplace_back();
  PlannedStmt* plan = given != nullptr ? given : Plan(query, statement_.text, 0);
  input.pages = PageFeed::For(plan);
  if (input.pages == nullptr) {
    // Our own expressions run while the executor does, and so in parallel mode if it is.
    if (given == nullptr && plan->planTree->total_cost > parallel_setup_cost &&
        Call([&] { return max_parallel_hazard(statement_.query); }) != PROPARALLEL_UNSAFE) {
      plan = Plan(query, statement_.text, CURSOR_OPT_PARALLEL_OK);
    }
    input.executor = std::make_shared<ExecutorFeed>(plan, statement_.text, nullptr);
  }
  plans_ = Call([&] { return lappend(plans_, plan); });
}

void FactorizedSource::AddReaders() {
  std::vector<double> sizes;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    // Only the root is scanned just once, and a scan also pays for the rows that it filters out.
    sizes.push_back(Estimates(i).plan_rows +
                    (pages(i) != nullptr ? 10 * Estimates(i).total_cost : 0));
  }
  tree_ = split_.Tree(sizes);
  for (const Equality& equality : split_.equalities) coders_.emplace_back(equality, false);
  for (size_t i = 0; i < inputs_.size(); ++i) AddReader(i);
}

void FactorizedSource::AddReader(size_t input) {
  const InputQuery& query = *split_.inputs[input];
  Input& own = inputs_[input];
  const bool is_root = input == tree_.front().input;
  if (own.executor &&
      (!is_root || Call([&] { return contain_volatile_functions(As<Node>(query.query)); }))) {
    own.executor->RunOnlyOnce();
  }
  std::vector<ValueUse> own_uses;
  for (size_t output = 0; output < uses_.size(); ++output) {
    if (split_.places[output].input == input) own_uses.push_back(uses_[output]);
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

RowFeed& FactorizedSource::RepeatableFeed(size_t input) {
  const Input& own = inputs_[input];
  if (own.pages) return *own.pages;
  own.executor->RunOnlyOnce();
  return *own.executor;
}

void FactorizedSource::Close() {
  for (Input& input : inputs_) {
    // A feed that is shared with a part, or with the whole, is closed by the last to have it.
    if (input.executor.use_count() == 1) input.executor->Close();
    input.executor.reset();
  }
}

}  // namespace ufl::pg
