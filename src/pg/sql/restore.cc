// What the event triggers need to bring a dump's markers back.

#include <string_view>

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/catalog/learners.h"

extern "C" {
#include <catalog/namespace.h>
#include <commands/event_trigger.h>
#include <nodes/parsenodes.h>
}

namespace ufl::pg {
namespace {

bool IsInOwnSchema(const List* name) {
  return list_length(name) == 2 && std::string_view(strVal(linitial(name))) == "ufl_qa";
}

// Whether it makes a marker as pg_dump writes one. May longjmp.
bool IsDumpedMarker(const CreateStatsStmt& statement) {
  if (!IsInOwnSchema(statement.defnames) || list_length(statement.exprs) != 1) return false;
  const auto* call = As<FuncCall>(As<StatsElem>(linitial(statement.exprs))->expr);
  return call != nullptr && IsA(call, FuncCall) &&
         std::string_view(NameListToString(call->funcname)) == "ufl_qa.marker";
}

}  // namespace

// Only superusers may create anything in our schema, so anyone else's marker is made beside its
// table, with their own rights. ufl_qa.adopt_marker then moves it.
UFL_SQL_FUNCTION(ufl_qa_before_statistics) {
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) PG_RETURN_NULL();
  auto* statement = As<CreateStatsStmt>(As<EventTriggerData>(fcinfo->context)->parsetree);
  Call([&] {
    if (!IsA(statement, CreateStatsStmt) || superuser() || !IsDumpedMarker(*statement)) return;
    const auto* table = As<RangeVar>(linitial(statement->relations));
    if (!IsA(table, RangeVar) || table->schemaname == nullptr) return;
    // The trigger's own memory is gone before the statement runs.
    strVal(linitial(statement->defnames)) = table->schemaname;
  });
  PG_RETURN_NULL();
}

UFL_SQL_FUNCTION(ufl_qa_learners) {
  ResultRows result(fcinfo);
  for (const Oid role : Learners()) result.Add({Cell::Of(ObjectIdGetDatum(role))});
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_add_learner) {
  AddLearner(PG_GETARG_OID(0));
  PG_RETURN_VOID();
}

}  // namespace ufl::pg
