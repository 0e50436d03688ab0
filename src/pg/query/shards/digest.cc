#include "pg/query/shards/digest.h"

#include "pg/backend/attempt.h"
#include "pg/backend/lists.h"
#include "pg/query/scan/executor_feed.h"
#include "pg/query/scan/page_feed.h"
#include "pg/query/shards/shipment.h"
#include "pg/query/split/flatten.h"
#include "pg/query/statement.h"

namespace ufl::pg {
namespace {

std::optional<std::string> Compute(const std::string& text) {
  const Statement statement = ParseStatement(text);
  const auto may_vary = [](Node* node) {
    return IsA(node, TableSampleClause) ||
           (IsA(node, Query) && WhyNotPlainJoin(As<Query>(node)) != nullptr);
  };
  if (Call([&] { return AnyNode(statement.query, may_vary); })) return std::nullopt;
  List* outputs = statement.query->targetList;
  List* columns = NIL;
  for (auto* output : Each<TargetEntry>(outputs)) {
    if (output->resjunk) continue;
    columns = Call([&] { return lappend(columns, makeVarFromTargetEntry(1, output)); });
  }
  std::string digest;
  ReadOnly([&] {
    PlannedStmt* plan = Plan(statement.query, statement.text, 0);
    std::unique_ptr<RowFeed> feed = PageFeed::For(plan);
    if (feed == nullptr) feed = std::make_unique<ExecutorFeed>(plan, statement.text, nullptr);
    digest = Pack(*feed, outputs, columns, 0).digest;
  });
  return digest;
}

}  // namespace

std::optional<std::string> DigestOf(const std::string& query) {
  std::optional<std::string> digest;
  Attempt([&] { digest = Compute(query); });
  return digest;
}

}  // namespace ufl::pg
