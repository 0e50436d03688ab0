#include "pg/query/clause_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"

extern "C" {
#include <catalog/pg_operator_d.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

using estimate::Predicate;
using estimate::ValueSet;

// They cannot fail, and different values stay different and in order.
constexpr auto kWideningCasts =
    std::to_array<Oid>({F_INT4_INT2, F_INT8_INT2, F_INT8_INT4, F_NUMERIC_INT2, F_NUMERIC_INT4,
                        F_NUMERIC_INT8, F_FLOAT8_INT2, F_FLOAT8_INT4, F_FLOAT8_FLOAT4});

Node* WithoutRelabels(void* node) {
  while (IsA(node, RelabelType)) node = As<RelabelType>(node)->arg;
  return As<Node>(node);
}

Verdicts NeverNull(ValueSet when_true) {
  ValueSet when_false = ~when_true;
  return {std::move(when_true), std::move(when_false)};
}

}  // namespace

std::optional<Predicate> ClauseReader::Read(Node* clause, bool truth) const {
  if (IsA(clause, BoolExpr)) return ReadConnective(*As<BoolExpr>(clause), truth);
  std::optional<Leaf> leaf = ReadLeaf(clause);
  if (!leaf) return std::nullopt;
  return Predicate(leaf->column,
                   std::move(truth ? leaf->verdicts.when_true : leaf->verdicts.when_false));
}

std::optional<Predicate> ClauseReader::ReadConnective(const BoolExpr& clause, bool truth) const {
  if (stack_is_too_deep()) return std::nullopt;
  if (clause.boolop == NOT_EXPR) return Read(As<Node>(linitial(clause.args)), !truth);
  const bool all = (clause.boolop == AND_EXPR) == truth;
  std::optional<Predicate> whole = all ? Predicate::EveryRow() : Predicate();
  for (int i = 0; i < list_length(clause.args) && whole; ++i) {
    Poll();
    const std::optional<Predicate> part = Read(As<Node>(list_nth(clause.args, i)), truth);
    if (!part) return std::nullopt;
    whole = all ? whole->And(*part) : whole->Or(*part);
  }
  return whole;
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadLeaf(Node* clause) const {
  switch (nodeTag(clause)) {
    case T_OpExpr:
    case T_DistinctExpr:
      return ReadOperator(*As<OpExpr>(clause));
    case T_ScalarArrayOpExpr:
      return ReadArrayOperator(*As<ScalarArrayOpExpr>(clause));
    case T_NullTest:
      return ReadNullTest(*As<NullTest>(clause));
    case T_BooleanTest:
      return ReadBooleanTest(*As<BooleanTest>(clause));
    default:
      return ReadBooleanColumn(clause);
  }
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadOperator(const OpExpr& clause) const {
  if (list_length(clause.args) != 2) return std::nullopt;
  auto* left = As<Node>(linitial(clause.args));
  auto* right = As<Node>(lsecond(clause.args));
  Oid operator_id = clause.opno;
  if (!ColumnOf(left)) {
    std::swap(left, right);
    operator_id = Call([&] { return get_commutator(operator_id); });
  }
  const std::optional<ColumnOperand> column = ColumnOf(left);
  if (!column) return std::nullopt;
  auto comparison = Comparison::Find(*column, operator_id, clause.inputcollid);
  const Const* constant = comparison ? ConstantOf(right) : nullptr;
  if (!comparison || constant == nullptr) return std::nullopt;

  Verdicts verdicts = comparison->With(*constant);
  if (IsA(&clause, DistinctExpr)) {
    verdicts = !NeverNull(constant->constisnull ? ValueSet::Null() : verdicts.when_true);
  }
  return LeafOn(*column, std::move(verdicts));
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadArrayOperator(
    const ScalarArrayOpExpr& clause) const {
  const std::optional<ColumnOperand> column = ColumnOf(As<Node>(linitial(clause.args)));
  if (!column) return std::nullopt;
  auto comparison = Comparison::Find(*column, clause.opno, clause.inputcollid);
  const Const* array = comparison ? ConstantOf(As<Node>(lsecond(clause.args))) : nullptr;
  if (!comparison || array == nullptr) return std::nullopt;
  std::optional<Verdicts> verdicts = comparison->WithArray(*array, clause.useOr);
  if (!verdicts) return std::nullopt;
  return LeafOn(*column, std::move(*verdicts));
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadNullTest(const NullTest& clause) const {
  const std::optional<ColumnOperand> column = ColumnOf(As<Node>(clause.arg));
  if (!column || clause.argisrow) return std::nullopt;
  return LeafOn(*column,
                NeverNull(clause.nulltesttype == IS_NULL ? ValueSet::Null() : ValueSet::NotNull()));
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadBooleanTest(const BooleanTest& clause) const {
  std::optional<Leaf> leaf = ReadLeaf(As<Node>(clause.arg));
  if (!leaf) return std::nullopt;
  const auto [when_true, when_false] = leaf->verdicts;
  const BoolTestType test = clause.booltesttype;
  leaf->verdicts =
      NeverNull(test == IS_TRUE || test == IS_NOT_TRUE     ? when_true
                : test == IS_FALSE || test == IS_NOT_FALSE ? when_false
                                                           : ~(when_true | when_false));
  if (test == IS_NOT_TRUE || test == IS_NOT_FALSE || test == IS_NOT_UNKNOWN) {
    leaf->verdicts = !leaf->verdicts;
  }
  return leaf;
}

std::optional<ClauseReader::Leaf> ClauseReader::ReadBooleanColumn(Node* clause) const {
  const std::optional<ColumnOperand> column = ColumnOf(clause);
  if (!column) return std::nullopt;
  auto comparison = Comparison::Find(*column, BooleanEqualOperator, InvalidOid);
  if (!comparison) return std::nullopt;
  return LeafOn(*column, comparison->With(Const{.constvalue = BoolGetDatum(true)}));
}

std::optional<ColumnOperand> ClauseReader::ColumnOf(Node* node) const {
  node = WithoutRelabels(node);
  const FuncExpr* cast = nullptr;
  if (IsA(node, FuncExpr) && std::ranges::count(kWideningCasts, As<FuncExpr>(node)->funcid) > 0) {
    cast = As<FuncExpr>(node);
    node = WithoutRelabels(linitial(cast->args));
  }
  if (!IsA(node, Var)) return std::nullopt;
  const Var& var = *As<Var>(node);
  if (static_cast<Index>(var.varno) != relation_ || var.varlevelsup != 0 || var.varattno <= 0) {
    return std::nullopt;
  }
  const auto type = std::ranges::find(types_, var.varattno, &ColumnType::number);
  if (type == types_.end()) return std::nullopt;
  // A relabelled oid or the like may not be in the order of the integer that it is cast from.
  if (cast != nullptr &&
      Call([&] { return getBaseType(exprType(As<Node>(linitial(cast->args)))); }) != type->type) {
    return std::nullopt;
  }
  return ColumnOperand{&*type, &cells_[type - types_.begin()], cast};
}

// Stable expressions count as constants, as they do in the planner's own estimates.
const Const* ClauseReader::ConstantOf(Node* node) const {
  if (!IsA(node, Const)) {
    node = Call(
        [&] { return contain_var_clause(node) ? node : estimate_expression_value(root_, node); });
  }
  return IsA(node, Const) ? As<Const>(node) : nullptr;
}

ClauseReader::Leaf ClauseReader::LeafOn(const ColumnOperand& column, Verdicts verdicts) const {
  return {static_cast<size_t>(column.type - types_.data()), std::move(verdicts)};
}

}  // namespace ufl::pg
