// Building a record for each row would cost more than the prediction. So the planner is told to
// turn predict(model, t) into predict_columns(model, t's type, its names, t.a, t.b, …).

#include <array>

#include "pg/backend/lists.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <nodes/supportnodes.h>
#include <optimizer/optimizer.h>
#include <utils/array.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// All here may longjmp.

struct Columns {
  List* values = NIL;
  ArrayBuildState* names = initArrayResult(TEXTOID, CurrentMemoryContext, false);

  void Add(const char* name, void* value) {
    values = lappend(values, value);
    accumArrayResult(names, CStringGetTextDatum(name), false, TEXTOID, CurrentMemoryContext);
  }
};

Node* Field(PlannerInfo* root, Node* row, const FormData_pg_attribute& column) {
  FieldSelect* field = makeNode(FieldSelect);
  field->arg = As<Expr>(row);
  field->fieldnum = column.attnum;
  field->resulttype = column.atttypid;
  field->resulttypmod = column.atttypmod;
  field->resultcollid = column.attcollation;
  return eval_const_expressions(root, As<Node>(field));
}

// None unless the row is a table's, or a view's or a subquery's that the planner has merged.
Columns ColumnsOf(PlannerInfo* root, Node* row) {
  Columns columns;
  const bool is_table = IsA(row, Var) && As<Var>(row)->varattno == 0 && exprType(row) != RECORDOID;
  if (!is_table && !IsA(row, RowExpr)) return columns;
  TupleDesc description = get_expr_result_tupdesc(row, true);
  for (int a = 0; description != nullptr && a < description->natts; ++a) {
    const FormData_pg_attribute& column = *TupleDescAttr(description, a);
    if (column.attisdropped) continue;
    if (!is_table && a >= list_length(As<RowExpr>(row)->args)) return {};
    columns.Add(NameStr(column.attname),
                is_table ? Field(root, row, column) : list_nth(As<RowExpr>(row)->args, a));
  }
  return columns;
}

Oid FindPredictColumns(const FuncExpr* predict) {
  const std::array<Oid, 4> types = {exprType(Nth<Node>(predict->args, 0)), REGTYPEOID, TEXTARRAYOID,
                                    ANYOID};
  return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("predict_columns"),
                         PointerGetDatum(buildoidvector(types.data(), types.size())),
                         ObjectIdGetDatum(get_func_namespace(predict->funcid)));
}

FuncExpr* Simplify(const SupportRequestSimplify* request) {
  Node* row = Nth<Node>(request->fcall->args, 1);
  const Columns columns = ColumnsOf(request->root, row);
  const Oid function = FindPredictColumns(request->fcall);
  if (columns.values == NIL || list_length(columns.values) + 3 > FUNC_MAX_ARGS ||
      !OidIsValid(function)) {
    return nullptr;
  }
  List* arguments = lappend(NIL, linitial(request->fcall->args));
  arguments = lappend(arguments, makeConst(REGTYPEOID, -1, InvalidOid, sizeof(Oid),
                                           ObjectIdGetDatum(exprType(row)), false, true));
  arguments = lappend(
      arguments, makeConst(TEXTARRAYOID, -1, InvalidOid, -1,
                           makeArrayResult(columns.names, CurrentMemoryContext), false, false));
  return makeFuncExpr(function, FLOAT8OID, list_concat(arguments, columns.values), InvalidOid,
                      InvalidOid, COERCE_EXPLICIT_CALL);
}

}  // namespace
}  // namespace ufl::pg

extern "C" {
PGDLLEXPORT Datum ufl_qa_predict_support(PG_FUNCTION_ARGS);
PG_FUNCTION_INFO_V1(ufl_qa_predict_support);

Datum ufl_qa_predict_support(PG_FUNCTION_ARGS) {
  auto* request = ufl::pg::As<SupportRequestSimplify>(PG_GETARG_POINTER(0));
  PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) ? ufl::pg::Simplify(request) : nullptr);
}
}
