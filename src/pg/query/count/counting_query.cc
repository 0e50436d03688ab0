#include "pg/query/count/counting_query.h"

#include <string>

#include "pg/backend/boundary.h"

extern "C" {
#include <catalog/pg_aggregate.h>
#include <optimizer/optimizer.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteManip.h>
#include <utils/array.h>
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

// The functions in this namespace may longjmp.

bool RemovePolicies(Node* node, void* context) {
  if (node == nullptr) return false;
  if (IsA(node, RangeTblEntry)) {
    As<RangeTblEntry>(node)->securityQuals = NIL;
    return false;
  }
  if (!IsA(node, Query)) return expression_tree_walker(node, AsWalker(RemovePolicies), context);
  return query_tree_walker(As<Query>(node), AsWalker(RemovePolicies), context,
                           QTW_EXAMINE_RTES_BEFORE);
}

// Row security's policies are not the user's to mend, and a query under them is always run.
bool IsVolatile(Query* query) {
  if (!contain_volatile_functions(As<Node>(query))) return false;
  auto* bare = As<Node>(Copy(query));
  RemovePolicies(bare, nullptr);
  return contain_volatile_functions(bare);
}

Aggref* CountStar() {
  Aggref* count = makeNode(Aggref);
  count->aggfnoid = F_COUNT_;
  count->aggtype = INT8OID;
  count->aggstar = true;
  count->aggkind = AGGKIND_NORMAL;
  count->aggno = count->aggtransno = count->location = -1;
  return count;
}

List* OnlyOutput(Aggref* count) {
  return list_make1(makeTargetEntry(As<Expr>(count), 1, pstrdup("count"), false));
}

Expr* WithoutCasts(Expr* value) {
  if (IsA(value, CoerceViaIO)) return WithoutCasts(As<CoerceViaIO>(value)->arg);
  if (IsA(value, RelabelType)) return WithoutCasts(As<RelabelType>(value)->arg);
  if (IsA(value, CoerceToDomain)) return WithoutCasts(As<CoerceToDomain>(value)->arg);
  const auto* call = As<FuncExpr>(value);
  const bool is_cast = IsA(value, FuncExpr) && (call->funcformat == COERCE_EXPLICIT_CAST ||
                                                call->funcformat == COERCE_IMPLICIT_CAST);
  return is_cast ? WithoutCasts(As<Expr>(linitial(call->args))) : value;
}

// The query's only output, if that is an ungrouped count, perhaps cast to another type.
Aggref* LoneCount(const Query* query) {
  if (query->groupClause != NIL || query->groupingSets != NIL || query->hasTargetSRFs ||
      count_nonjunk_tlist_entries(query->targetList) != 1) {
    return nullptr;
  }
  Expr* output = WithoutCasts(linitial_node(TargetEntry, query->targetList)->expr);
  if (!IsA(output, Aggref)) return nullptr;
  auto* count = As<Aggref>(output);
  return count->aggfnoid == F_COUNT_ || count->aggfnoid == F_COUNT_ANY ? count : nullptr;
}

bool KeepsFirstRow(const Query* query) {
  if (query->havingQual != nullptr || query->limitOffset != nullptr) return false;
  const auto* limit = As<Const>(eval_const_expressions(nullptr, query->limitCount));
  return limit == nullptr ||
         (IsA(limit, Const) && (limit->constisnull || DatumGetInt64(limit->constvalue) > 0));
}

// The same count as a count(*), with the aggregate's own conditions moved to WHERE.
Query* AsCountOfRows(Query* query, const Aggref* count) {
  if (count->aggstar && count->aggfilter == nullptr) return query;
  Query* rows = Copy(query);
  AddQual(rows, As<Node>(count->aggfilter));
  if (!count->aggstar) {
    NullTest* counted = makeNode(NullTest);
    counted->arg = Copy(linitial_node(TargetEntry, count->args)->expr);
    counted->nulltesttype = IS_NOT_NULL;
    counted->location = -1;
    AddQual(rows, As<Node>(counted));
  }
  rows->targetList = OnlyOutput(CountStar());
  return rows;
}

CountingQuery WrapInCount(Query* query) {
  // An order changes no count, and it would keep the planner from merging the two queries.
  if (!query->hasDistinctOn && query->limitOption != LIMIT_OPTION_WITH_TIES) {
    query->sortClause = NIL;
  }
  ParseState* state = make_parsestate(nullptr);
  RangeTblRef* from = makeNode(RangeTblRef);
  from->rtindex =
      addRangeTableEntryForSubquery(state, query, makeAlias("counted", NIL), false, true)
          ->p_rtindex;
  Query* outer = makeNode(Query);
  outer->commandType = CMD_SELECT;
  outer->canSetTag = true;
  outer->hasAggs = true;
  outer->hasRowSecurity = query->hasRowSecurity;
  outer->rtable = state->p_rtable;
  outer->jointree = makeFromExpr(list_make1(from), nullptr);
  outer->targetList = OnlyOutput(CountStar());
  return {outer, outer};
}

CountingQuery KeepCount(Query* query, Aggref* count) {
  // One row needs no order.
  query->sortClause = query->distinctClause = query->windowClause = NIL;
  query->hasDistinctOn = query->hasWindowFuncs = false;
  query->limitOption = LIMIT_OPTION_COUNT;
  query->targetList = OnlyOutput(count);
  if (!KeepsFirstRow(query)) return {query, nullptr};
  query->limitCount = nullptr;
  Query* rows = AsCountOfRows(query, count);
  if (count->aggdistinct == NIL) return {query, rows};
  rows->hasAggs = false;
  rows->targetList = Copy(count->args);
  linitial_node(TargetEntry, rows->targetList)->resname = pstrdup("value");
  rows->distinctClause = Copy(count->aggdistinct);
  return {query, WrapInCount(rows).rows};
}

Node* WithValues(Node* node, ParamListInfoData* parameters) {
  if (node == nullptr) return nullptr;
  if (IsA(node, Query)) {
    return As<Node>(query_tree_mutator(As<Query>(node), AsWalker(WithValues), parameters, 0));
  }
  const auto* used = As<Param>(node);
  if (!IsA(node, Param) || used->paramkind != PARAM_EXTERN) {
    return expression_tree_mutator(node, AsWalker(WithValues), parameters);
  }
  const ParamExternData& given = parameters->params[used->paramid - 1];
  return As<Node>(makeConst(used->paramtype, used->paramtypmod, used->paramcollid,
                            get_typlen(used->paramtype), given.value, given.isnull,
                            get_typbyval(used->paramtype)));
}

ParamExternData ReadParameter(Oid type, Datum given, bool is_null) {
  Oid input = InvalidOid;
  Oid input_argument = InvalidOid;
  getTypeInputInfo(type, &input, &input_argument);
  char* characters = is_null ? nullptr : TextDatumGetCString(given);
  return {OidInputFunctionCall(input, characters, input_argument, -1), is_null, PARAM_FLAG_CONST,
          type};
}

}  // namespace

CountingQuery MakeCountingQuery(const Statement& statement) {
  if (Call([&] { return IsVolatile(statement.query); })) {
    throw Error(ErrorKind::kInvalidParameter, "the query must not call a volatile function",
                "Its count could differ each time that it runs.");
  }
  return Call([&] {
    Aggref* count = LoneCount(statement.query);
    return count != nullptr ? KeepCount(statement.query, count) : WrapInCount(statement.query);
  });
}

Query* CountedRows(const Query* counting, ParamListInfo parameters) {
  auto* rows = As<Query>(WithValues(As<Node>(Copy(counting)), parameters));
  rows->hasAggs = false;
  rows->targetList = NIL;
  return rows;
}

ParamListInfo BindParameters(const Statement& statement, Datum texts) {
  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  Call([&] {
    deconstruct_array(DatumGetArrayTypeP(texts), TEXTOID, -1, false, TYPALIGN_INT, &values, &nulls,
                      &count);
  });
  if (count != statement.parameter_count) {
    throw Error(ErrorKind::kInvalidParameter, "wrong number of values in params",
                "The query takes " + std::to_string(statement.parameter_count) +
                    ", and params holds " + std::to_string(count) + ".");
  }
  return Call([&] {
    ParamListInfo parameters = makeParamList(count);
    for (int i = 0; i < count; ++i) {
      parameters->params[i] = ReadParameter(statement.parameter_types[i], values[i], nulls[i]);
    }
    return parameters;
  });
}

}  // namespace ufl::pg
