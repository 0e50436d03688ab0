// cofactor_sql.

#include "pg/query/cofactors/sql/cofactor_query.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {

UFL_SQL_FUNCTION(ufl_qa_cofactor_sql) {
  const Arguments arguments(fcinfo);
  std::string text;
  {
    const ScratchContext scratch;
    const Statement statement = ParseStatement(arguments.Text("source"));
    const CofactorRequest request(ColumnsOf(statement.query), ReadCofactorOptions(arguments));
    // Planning may run a function, to estimate a condition.
    ReadOnly([&] { text = WriteCofactorQuery(statement, request).text; });
  }
  return TextDatum(text);
}

}  // namespace ufl::pg
