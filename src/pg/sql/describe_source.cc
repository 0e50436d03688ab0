// source_query and source_columns, which tell a client how a fit reads a source. They read no row.

#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/query/scan/levels.h"
#include "pg/query/scan/numbers.h"
#include "pg/query/statement.h"

namespace ufl::pg {
namespace {

std::optional<std::string> CountsAs(Oid type) {
  if (IsCategoricalByDefault(type)) return "levels";
  if (NumberKindOf(type)) return "number";
  return {};
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_source_query) {
  const Statement statement = ParseStatement(Arguments(fcinfo).Text("source"));
  const auto length = static_cast<size_t>(statement.query->stmt_len);  // 0 without a semicolon.
  const std::string_view rest = statement.text + std::max(statement.query->stmt_location, 0);
  // The line break ends a comment.
  return TextDatum(std::string(length > 0 ? rest.substr(0, length) : rest) + "\n");
}

UFL_SQL_FUNCTION(ufl_qa_source_columns) {
  ResultRows rows(fcinfo);
  const Statement statement = ParseStatement(Arguments(fcinfo).Text("source"));
  for (const auto* target : Each<TargetEntry>(statement.query->targetList)) {
    if (target->resjunk) continue;
    const Oid type = Call([&] { return getBaseType(exprType(As<Node>(target->expr))); });
    const bool is_column = OidIsValid(target->resorigtbl);
    rows.Add({std::string(target->resname), Cell::Of(ObjectIdGetDatum(type)), CountsAs(type),
              is_column ? Cell::Of(ObjectIdGetDatum(target->resorigtbl)) : Cell(),
              is_column ? Cell(int32_t{target->resorigcol}) : Cell()});
  }
  return 0;
}

}  // namespace ufl::pg
