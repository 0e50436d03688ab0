#include "pg/query/equality.h"

extern "C" {
#include <access/transam.h>
#include <catalog/namespace.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_operator.h>
}

namespace ufl::pg {
namespace {

Oid BuiltInEquals(Oid left, Oid right) {
  List* name = lappend(lappend(NIL, makeString(pstrdup("pg_catalog"))), makeString(pstrdup("=")));
  return OpernameGetOprid(name, left, right);
}

// InvalidOid for a type that compares only with itself.
Oid WidestOfFamily(Oid type) {
  switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return INT8OID;
    case FLOAT4OID:
    case FLOAT8OID:
      return FLOAT8OID;
    case NAMEOID:
    case TEXTOID:
      return TEXTOID;
    default:
      return InvalidOid;
  }
}

CanonicalForm FormOf(Oid type) {
  switch (type) {
    case INT8OID:
    case BOOLOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case OIDOID:
    case ANYENUMOID:
      return CanonicalForm::kInteger;
    case FLOAT8OID:
      return CanonicalForm::kFloat;
    case TEXTOID:
    case BYTEAOID:
    case UUIDOID:
      return CanonicalForm::kBytes;
    case BPCHAROID:
      return CanonicalForm::kPaddedText;
    case NUMERICOID:
      return CanonicalForm::kNumeric;
    default:
      return CanonicalForm::kNone;
  }
}

}  // namespace

std::optional<Equality> EqualityOf(Oid operator_id, Oid left_type, Oid collation) {
  Oid left = InvalidOid;
  Oid right = InvalidOid;
  RegProcedure hash = InvalidOid;
  if (!op_hashjoinable(operator_id, left_type) || !op_strict(operator_id) ||
      !get_op_hash_functions(operator_id, &hash, nullptr)) {
    return std::nullopt;
  }
  op_input_types(operator_id, &left, &right);
  // Without a collation text can't be compared at all; the server words that error.
  if (!OidIsValid(collation) && type_is_collatable(left_type)) return std::nullopt;

  const bool bytewise = !OidIsValid(collation) || get_collation_isdeterministic(collation);
  if (bytewise && operator_id < FirstGenbkiObjectId && operator_id == BuiltInEquals(left, right)) {
    if (const Oid widest = WidestOfFamily(left);
        OidIsValid(widest) && widest == WidestOfFamily(right)) {
      left = right = widest;
    }
    if (left == right && FormOf(left) != CanonicalForm::kNone) {
      return Equality{FormOf(left), BuiltInEquals(left, left), InvalidOid};
    }
  }
  if (left != right) return std::nullopt;
  return Equality{CanonicalForm::kNone, operator_id, collation};
}

std::optional<Equality> EqualityOf(const Node* clause) {
  if (!is_opclause(clause)) return std::nullopt;
  const auto* test = reinterpret_cast<const OpExpr*>(clause);
  if (list_length(test->args) != 2) return std::nullopt;
  return EqualityOf(test->opno, exprType(get_leftop(test)), test->inputcollid);
}

Node* MakeEqual(const Equality& equality, Node* a, Node* b) {
  Oid operator_id = equality.operator_id;
  Oid collation = equality.collation;
  if (equality.form != CanonicalForm::kNone) {
    if (OidIsValid(WidestOfFamily(exprType(a))))
      operator_id = BuiltInEquals(exprType(a), exprType(b));
    if (type_is_collatable(exprType(a))) collation = C_COLLATION_OID;
    if (OidIsValid(exprCollation(a)) && get_collation_isdeterministic(exprCollation(a))) {
      collation = exprCollation(a);  // An index on the column serves only its own.
    }
  }
  auto* clause = As<OpExpr>(make_opclause(operator_id, BOOLOID, false, As<Expr>(Copy(a)),
                                          As<Expr>(Copy(b)), InvalidOid, collation));
  set_opfuncid(clause);
  return As<Node>(clause);
}

}  // namespace ufl::pg
