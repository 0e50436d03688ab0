#include "pg/query/shards/portable.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "pg/backend/attempt.h"
#include "pg/backend/lists.h"
#include "pg/query/split/deparse.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <nodes/pathnodes.h>
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <utils/guc.h>
}

namespace ufl::pg {
namespace {

// money is missing: its decimals are a setting.
constexpr auto kTypes = std::to_array<Oid>(
    {BOOLOID,     INT2OID,    INT4OID,   INT8OID,  FLOAT4OID, FLOAT8OID,    NUMERICOID,
     TEXTOID,     VARCHAROID, BPCHAROID, DATEOID,  TIMEOID,   TIMESTAMPOID, TIMESTAMPTZOID,
     INTERVALOID, UUIDOID,    BYTEAOID,  JSONBOID, TIDOID,    NAMEOID});
// Their text depends on no setting, unlike that of a float or a date.
constexpr auto kPlainlyWritten =
    std::to_array<Oid>({INT2OID, INT4OID, INT8OID, NUMERICOID, TEXTOID, VARCHAROID, UUIDOID});
// These take text, and work alike under every deterministic collation.
constexpr auto kBlindToCollation = std::to_array<std::string_view>({"texteq",
                                                                    "textne",
                                                                    "nameeq",
                                                                    "nameeqtext",
                                                                    "texteqname",
                                                                    "bpchareq",
                                                                    "bpcharne",
                                                                    "textlike",
                                                                    "textnlike",
                                                                    "starts_with",
                                                                    "textcat",
                                                                    "text",
                                                                    "length",
                                                                    "char_length",
                                                                    "left",
                                                                    "right",
                                                                    "substr",
                                                                    "btrim",
                                                                    "split_part",
                                                                    "extract",
                                                                    "date_part",
                                                                    "date_trunc",
                                                                    "jsonb_object_field",
                                                                    "jsonb_object_field_text"});
// These take no collation, and yet compare strings under the database's.
constexpr auto kOrdersOfJson =
    std::to_array<std::string_view>({"jsonb_lt", "jsonb_le", "jsonb_gt", "jsonb_ge", "jsonb_cmp"});
constexpr auto kNodes = std::to_array({T_Var, T_Const, T_FuncExpr, T_OpExpr, T_DistinctExpr,
                                       T_NullIfExpr, T_ScalarArrayOpExpr, T_BoolExpr, T_NullTest,
                                       T_BooleanTest, T_CaseExpr, T_CaseTestExpr, T_CoalesceExpr,
                                       T_MinMaxExpr, T_RelabelType, T_ArrayExpr, T_CoerceViaIO});
constexpr const char* kEnum = "an enum";

bool Has(const auto& list, const auto& item) { return std::ranges::count(list, item) > 0; }

// The functions down to NameOf() may longjmp.

bool IsListed(Oid type) { return Has(kTypes, type) || Has(kTypes, get_element_type(type)); }

bool IsDeterministic(Oid collation) {
  return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

// A function that takes the name of a time zone depends on the server's table of them.
bool IsForeignTo(Oid function, void* node) {
  if (function >= FirstGenbkiObjectId || func_volatile(function) != PROVOLATILE_IMMUTABLE)
    return true;
  const std::string_view name = get_func_name(function);
  if (Has(kOrdersOfJson, name)) return true;
  return OidIsValid(exprInputCollation(As<Node>(node))) &&
         (!Has(kBlindToCollation, name) || get_func_rettype(function) == TIMESTAMPTZOID);
}

Oid OperatorOf(Node* node) {
  if (IsA(node, ScalarArrayOpExpr)) return As<ScalarArrayOpExpr>(node)->opno;
  const bool has_one = IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr);
  return has_one ? As<OpExpr>(node)->opno : InvalidOid;
}

bool IsPortableNode(Node* node) {
  if (IsA(node, List)) return true;
  if (!Has(kNodes, nodeTag(node)) || OperatorOf(node) >= FirstGenbkiObjectId ||
      !IsListed(IsA(node, Var) ? getBaseType(exprType(node)) : exprType(node)) ||
      !IsDeterministic(exprCollation(node)) || !IsDeterministic(exprInputCollation(node))) {
    return false;
  }
  if (IsA(node, MinMaxExpr))
    return TypeCategory(exprType(node)) == TYPCATEGORY_NUMERIC ||
           TypeCategory(exprType(node)) == TYPCATEGORY_DATETIME;
  if (IsA(node, CoerceViaIO)) {
    return Has(kPlainlyWritten, exprType(As<Node>(As<CoerceViaIO>(node)->arg))) &&
           (Has(kPlainlyWritten, exprType(node)) || exprType(node) == FLOAT8OID);
  }
  return !check_functions_in_node(node, IsForeignTo, node);
}

const char* NameOf(const Node* expression, bool with_modifier) {
  int32 modifier = exprTypmod(expression);
  const Oid type = getBaseTypeAndTypmod(exprType(expression), &modifier);
  if (type_is_enum(type)) return kEnum;
  if (type >= FirstGenbkiObjectId) return "a type of its own";
  return format_type_with_typemod(type, with_modifier ? modifier : -1);
}

}  // namespace

Oid TravellingType(const Node* expression) {
  return Call([&]() -> Oid {
    const Oid type = getBaseType(exprType(expression));
    if (type_is_enum(type)) return TEXTOID;
    return IsListed(type) && IsDeterministic(exprCollation(expression)) ? type : InvalidOid;
  });
}

std::string TypeSql(Oid type) {
  return Call([&] {
    return psprintf("%s%s", format_type_with_typemod(type, -1),
                    type_is_collatable(type) ? " COLLATE pg_catalog.\"C\"" : "");
  });
}

bool IsPortable(Node* expression) {
  if (IsA(expression, Var)) return OidIsValid(TravellingType(expression));
  return Call(
      [&] { return !AnyNode(expression, [](Node* node) { return !IsPortableNode(node); }); });
}

Node* MadePortable(Node* expression) {
  if (IsPortable(expression)) return expression;
  // Estimating would drop the domain's checks.
  const auto is_domain_cast = [](Node* node) { return IsA(node, CoerceToDomain); };
  if (Call([&] { return AnyNode(expression, is_domain_cast); })) return nullptr;
  Node* settled = expression;
  // Perhaps no row reaches a part that fails.
  Attempt([&] {
    settled = Call([&] {
      PlannerInfo* planner = makeNode(PlannerInfo);
      planner->parse = makeNode(Query);
      planner->glob = makeNode(PlannerGlobal);
      return estimate_expression_value(planner, expression);
    });
  });
  return IsPortable(settled) ? settled : nullptr;
}

std::string PortableSql(const InputQuery& input, const Node* expression, const std::string& alias) {
  const int nesting = Call([] {
    const int level = NewGUCNestLevel();
    set_config_option("standard_conforming_strings", "on", PGC_USERSET, PGC_S_SESSION,
                      GUC_ACTION_SAVE, true, 0, false);
    return level;
  });
  std::string text = SqlOf(input, expression, alias);
  Call([&] { AtEOXact_GUC(true, nesting); });
  return text;
}

std::vector<std::string> TypeNames(const List* outputs) {
  std::vector<std::string> names;
  for (const auto* output : Each<TargetEntry>(outputs)) {
    for (const bool with_modifier : {false, true})
      names.emplace_back(Call([&] { return NameOf(As<Node>(output->expr), with_modifier); }));
  }
  return names;
}

std::string CompareTypes(const List* outputs, std::span<const std::string> remote) {
  const std::vector<std::string> own = TypeNames(outputs);
  const auto is_text = [](const std::string& name) {
    return name == "text" || name == "character varying" || name == kEnum;
  };
  for (size_t c = 0; c < own.size(); c += 2) {
    const std::string& declared = own[c + 1];
    if (declared != remote[c] && declared != remote[c + 1] &&
        !(is_text(declared) && is_text(remote[c]))) {
      return "a column that is declared " + declared + " is " + remote[c + 1] + " there";
    }
  }
  return "";
}

}  // namespace ufl::pg
