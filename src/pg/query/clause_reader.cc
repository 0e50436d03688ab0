#include "pg/query/clause_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/query/clause_trials.h"
#include "pg/query/pattern.h"
#include "pg/query/safe_expression.h"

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

std::optional<Predicate> ClauseReader::Read(Node* clause, Outcome outcome) const {
  Poll();
  if (stack_is_too_deep()) return std::nullopt;
  if (IsA(clause, BoolExpr)) return ReadConnective(*As<BoolExpr>(clause), outcome);
  if (IsA(clause, BooleanTest)) return ReadBooleanTest(*As<BooleanTest>(clause), outcome.value);
  if (const std::optional<ArrayClause> array = ReadArrayClause(clause))
    return array->Giving(outcome);
  std::optional<Leaf> leaf = ReadLeaf(clause);
  if (!leaf && allowance_ > 0) leaf = TryOnCells(clause);
  if (!leaf) return std::nullopt;
  return Predicate(leaf->column, std::move(leaf->verdicts).Giving(outcome));
}

std::optional<double> ClauseReader::Guess(Node* clause) const {
  const std::optional<ArrayClause> array = ReadArrayClause(clause);
  return array ? array->Guess(model_) : std::nullopt;
}

std::optional<Predicate> ClauseReader::ReadAll(List* clauses) const {
  return ReadConnective({.boolop = AND_EXPR, .args = clauses}, {});
}

std::optional<Predicate> ClauseReader::ReadConnective(const BoolExpr& clause,
                                                      Outcome outcome) const {
  if (clause.boolop == NOT_EXPR) return Read(As<Node>(linitial(clause.args)), !outcome);
  const bool all = (clause.boolop == AND_EXPR) == outcome.value;
  Predicate whole = all ? Predicate::EveryRow() : Predicate();
  for (Node* argument : Each<Node>(clause.args)) {
    const std::optional<Predicate> part = Read(argument, outcome);
    if (!part) return std::nullopt;
    whole = all ? whole.And(*part) : whole.Or(*part);
  }
  return whole;
}

std::optional<Predicate> ClauseReader::ReadBooleanTest(const BooleanTest& clause,
                                                       bool value) const {
  auto* argument = As<Node>(clause.arg);
  const BoolTestType test = clause.booltesttype;
  const bool is = value == (test == IS_TRUE || test == IS_FALSE || test == IS_UNKNOWN);
  if (test != IS_UNKNOWN && test != IS_NOT_UNKNOWN) {
    return Read(argument, {(test == IS_TRUE || test == IS_NOT_TRUE) == is, !is});
  }
  // Reading it twice at every level of such a nest would take exponential time.
  const auto is_test = [](Node* node) { return IsA(node, BooleanTest); };
  if (Call([&] { return AnyNode(argument, is_test); })) return std::nullopt;
  // PostgreSQL evaluates no operand in here, so one that fails would be our error alone.
  const auto is_parameter = [](Node* node) { return IsA(node, Param); };
  if (Call(
          [&] { return contain_mutable_functions(argument) || AnyNode(argument, is_parameter); })) {
    return std::nullopt;
  }
  const std::optional<Predicate> yes = Read(argument, {true, is});
  const std::optional<Predicate> no = Read(argument, {false, is});
  if (!yes || !no) return std::nullopt;
  return is ? yes->And(*no) : yes->Or(*no);
}

std::optional<ArrayClause> ClauseReader::ReadArrayClause(Node* clause) const {
  if (model_.arrays().empty()) return std::nullopt;
  if (IsA(clause, ScalarArrayOpExpr)) {
    const auto& any = *As<ScalarArrayOpExpr>(clause);
    const std::optional<ArrayOperand> array = ArrayOf(As<Node>(lsecond(any.args)));
    const Const* element = array ? ConstantOf(As<Node>(linitial(any.args))) : nullptr;
    return element != nullptr ? ArrayClause::OfElement(*array, any, *element) : std::nullopt;
  }
  if (!IsA(clause, OpExpr)) return std::nullopt;
  const auto& sets = *As<OpExpr>(clause);
  const bool overlaps = sets.opno == OID_ARRAY_OVERLAP_OP;
  if (!overlaps && sets.opno != OID_ARRAY_CONTAINS_OP && sets.opno != OID_ARRAY_CONTAINED_OP) {
    return std::nullopt;
  }
  auto* holder = As<Node>(linitial(sets.args));
  auto* held = As<Node>(lsecond(sets.args));
  if (overlaps ? !ArrayOf(holder) : sets.opno == OID_ARRAY_CONTAINED_OP) std::swap(holder, held);
  const std::optional<ArrayOperand> array = ArrayOf(holder);
  const Const* elements = array ? ConstantOf(held) : nullptr;
  if (elements == nullptr) return std::nullopt;
  return ArrayClause::OfSet(*array, *elements, sets.inputcollid, /*all=*/!overlaps);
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

std::optional<ClauseReader::Leaf> ClauseReader::ReadBooleanColumn(Node* clause) const {
  const std::optional<ColumnOperand> column = ColumnOf(clause);
  if (!column) return std::nullopt;
  auto comparison = Comparison::Find(*column, BooleanEqualOperator, InvalidOid);
  if (!comparison) return std::nullopt;
  return LeafOn(*column, comparison->With(Const{.constvalue = BoolGetDatum(true)}));
}

std::optional<ClauseReader::Leaf> ClauseReader::TryOnCells(Node* clause) const {
  Expr* safe = MakeSafe(root_, relation_, types_, clause);
  const std::vector<size_t> columns = safe != nullptr ? ColumnsIn(safe) : std::vector<size_t>();
  if (columns.size() != 1) return std::nullopt;
  const size_t column = columns.front();
  const size_t cells = model_.columns()[column].cells();
  // Anything else that is asked of a text seldom follows its order.
  const bool suits = model_.specimens().CellsTellValues(column) ||
                     HasScalars(types_[column].type) || Call([&] { return IsPrefixPattern(safe); });
  if (!types_[column].ordered || !suits || cells > allowance_) return std::nullopt;
  allowance_ -= cells;
  std::optional<Verdicts> verdicts = ClauseTrials(types_, model_).OnCells(safe, column);
  return verdicts ? std::optional(Leaf{column, std::move(*verdicts)}) : std::nullopt;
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
  return ColumnOperand{&*type, &model_.columns()[type - types_.begin()], cast};
}

std::optional<ArrayOperand> ClauseReader::ArrayOf(Node* node) const {
  // As from varchar[] to text[].
  if (IsA(node, ArrayCoerceExpr) &&
      IsA(WithoutRelabels(As<ArrayCoerceExpr>(node)->elemexpr), CaseTestExpr)) {
    node = As<Node>(As<ArrayCoerceExpr>(node)->arg);
  }
  const std::optional<ColumnOperand> column = ColumnOf(node);
  if (!column) return std::nullopt;
  const auto items =
      std::ranges::find(model_.arrays(), static_cast<size_t>(column->type - types_.data()),
                        &estimate::ArrayItems::column);
  if (items == model_.arrays().end()) return std::nullopt;
  return ArrayOperand{column->type->Elements(), &*items, column->cells->has_nulls()};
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
