// cofactor_sql and cofactor_steps.

#include "pg/query/cofactors/sql/cofactor_query.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

CofactorQuery Write(const Arguments& arguments) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(arguments.Text("source"));
  const CofactorRequest request(ColumnsOf(statement.query), ReadCofactorOptions(arguments));
  CofactorQuery query;
  // Planning may run a function, to estimate a condition.
  ReadOnly([&] { query = WriteCofactorQuery(statement, request); });
  return query;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_cofactor_sql) { return TextDatum(Write(Arguments(fcinfo)).text); }

UFL_SQL_FUNCTION(ufl_qa_cofactor_steps) {
  ResultRows rows(fcinfo);
  int32_t number = 0;
  for (const CofactorStep& step : Write(Arguments(fcinfo)).steps)
    rows.Add({++number, step.input, step.parent, step.text});
  return 0;
}

}  // namespace ufl::pg
