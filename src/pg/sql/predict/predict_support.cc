// Building a record for each row would cost more than the prediction, and an anonymous one forgets
// where its columns came from. So the planner is told to turn predict(model, t) into
// predict_columns(model, t's type, its names, their origins, t.a, t.b, …), and likewise
// predict_interval. JSON, and a record that cannot be taken apart, are passed whole after
// their origins, with no names.

#include <array>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/backend/versions.h"
#include "pg/query/lineage.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <nodes/pathnodes.h>
#include <nodes/supportnodes.h>
#include <optimizer/optimizer.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

constexpr int kLeadingArguments = 4;
constexpr int kMostColumns = FUNC_MAX_ARGS - kLeadingArguments - 2;

// The functions down to MakeCall() may longjmp.

struct Columns {
  List* names = NIL;
  List* values = NIL;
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

// An expression may be planned outside any query.
const Query* QueryOf(const PlannerInfo* root) { return root != nullptr ? root->parse : nullptr; }

Columns ColumnsOfSubquery(const PlannerInfo* root, const Var* row) {
  Columns columns;
  if (QueryOf(root) == nullptr || row->varlevelsup != 0) return columns;
  RangeTblEntry* entry = rt_fetch(row->varno, root->parse->rtable);
  if ((entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr) || entry->rtekind == RTE_CTE)
    ExpandEntry(entry, row->varno, false, &columns.names, &columns.values);
  return columns;
}

// None unless the row is a table's, a view's or a subquery's.
Columns ColumnsOf(PlannerInfo* root, Node* row) {
  const bool is_whole = IsA(row, Var) && As<Var>(row)->varattno == 0;
  if (is_whole && exprType(row) == RECORDOID) return ColumnsOfSubquery(root, As<Var>(row));
  if (!is_whole && !IsA(row, RowExpr)) return {};
  Columns columns;
  TupleDesc description = get_expr_result_tupdesc(row, true);
  for (int a = 0; description != nullptr && a < description->natts; ++a) {
    const FormData_pg_attribute& column = *TupleDescAttr(description, a);
    if (column.attisdropped) continue;
    if (!is_whole && a >= list_length(As<RowExpr>(row)->args)) return {};
    columns.names = lappend(columns.names, makeString(pstrdup(NameStr(column.attname))));
    columns.values = lappend(
        columns.values, is_whole ? Field(root, row, column) : list_nth(As<RowExpr>(row)->args, a));
  }
  return columns;
}

FuncExpr* MakeCall(const FuncExpr* predict, Oid row_type, Datum names, Datum origins,
                   List* values) {
  List* options = list_copy_tail(predict->args, 2);  // An interval's level and weight.
  std::array<Oid, kLeadingArguments + 3> types = {exprType(Nth<Node>(predict->args, 0)),
                                                  REGTYPEOID,
                                                  TEXTARRAYOID,
                                                  TEXTARRAYOID,
                                                  FLOAT8OID,
                                                  FLOAT8OID};
  const int fixed = kLeadingArguments + list_length(options);
  if (fixed >= std::ssize(types)) return nullptr;
  types[fixed] = ANYOID;
  const char* name = options == NIL ? "predict_columns" : "predict_interval_columns";
  const Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                       PointerGetDatum(buildoidvector(types.data(), fixed + 1)),
                                       ObjectIdGetDatum(get_func_namespace(predict->funcid)));
  if (!OidIsValid(function)) return nullptr;
  List* arguments = lappend(
      lappend(NIL, linitial(predict->args)),
      makeConst(REGTYPEOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(row_type), false, true));
  for (const Datum texts : {names, origins})
    arguments =
        lappend(arguments, makeConst(TEXTARRAYOID, -1, InvalidOid, -1, texts, false, false));
  return makeFuncExpr(function, predict->funcresulttype,
                      list_concat(list_concat(arguments, options), values), InvalidOid, InvalidOid,
                      COERCE_EXPLICIT_CALL);
}

FuncExpr* Simplify(const SupportRequestSimplify* request) {
  Node* input = Nth<Node>(request->fcall->args, 1);
  const Columns columns = Call([&] { return ColumnsOf(request->root, input); });
  const Oid type = Call([&] { return exprType(input); });
  const bool is_named = type != RECORDOID && Call([&] { return type_is_rowtype(type); });
  std::vector<const Query*> queries;
  for (const PlannerInfo* root = request->root; QueryOf(root) != nullptr; root = root->parent_root)
    queries.push_back(root->parse);
  std::vector<std::string> origins;
  for (const Lineage& field : is_named ? std::vector<Lineage>() : TraceFields(queries, input)) {
    for (const std::string& relation : field.same)
      origins.insert(origins.end(), {field.name, relation});
  }
  // A call has room for only so many arguments.
  const bool is_whole = columns.values == NIL || list_length(columns.values) > kMostColumns;
  if (is_whole && origins.empty()) return nullptr;
  std::vector<std::string> names;
  for (Node* name : Each<Node>(is_whole ? NIL : columns.names)) names.emplace_back(strVal(name));
  const Datum name_array = TextArrayDatum(names);
  const Datum origin_array = TextArrayDatum(origins);
  return Call([&] {
    return MakeCall(request->fcall, is_named ? type : RECORDOID, name_array, origin_array,
                    is_whole ? lappend(NIL, input) : columns.values);
  });
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_predict_support) {
  auto* request = As<SupportRequestSimplify>(PG_GETARG_POINTER(0));
  PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) ? Simplify(request) : nullptr);
}

}  // namespace ufl::pg
