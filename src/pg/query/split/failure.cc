#include "pg/query/split/failure.h"

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"

extern "C" {
#include <access/transam.h>
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

// A function that can raise an error cannot be leakproof.
bool FunctionCanFail(Oid function, void* /*context*/) { return !get_func_leakproof(function); }

// Those of numeric, for one, never fail, though they are not marked leakproof.
bool IsBuiltInComparison(Oid operator_id) {
  return operator_id < FirstGenbkiObjectId && IsOrderingOperator(operator_id);
}

bool NodeCanFail(Node* node) {
  switch (nodeTag(node)) {
    case T_Var:
    case T_Const:
    case T_List:
    case T_BoolExpr:
    case T_BooleanTest:
    case T_CaseExpr:
    case T_CaseTestExpr:
    case T_CoalesceExpr:
    case T_CollateExpr:
    case T_NullTest:
    case T_RelabelType:
    case T_RowExpr:
      return false;
    case T_OpExpr:
    case T_DistinctExpr:
    case T_NullIfExpr:
      if (IsBuiltInComparison(As<OpExpr>(node)->opno)) return false;
      return check_functions_in_node(node, FunctionCanFail, nullptr);
    case T_FuncExpr:
    case T_ScalarArrayOpExpr:
      return contain_var_clause(node) && check_functions_in_node(node, FunctionCanFail, nullptr);
    case T_ArrayExpr:
      return As<ArrayExpr>(node)->multidims;
    default:
      return true;
  }
}

}  // namespace

bool CanFail(void* expression) { return AnyNode(expression, NodeCanFail); }

}  // namespace ufl::pg
