#include <algorithm>

#include "pg/planner/unread_clauses.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/query/pattern.h"
#include "pg/query/safe_expression.h"

extern "C" {
#include <catalog/pg_am_d.h>
#include <optimizer/paths.h>
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

// With fewer among the rows of the other clauses, the rest of the specimens are asked too.
constexpr double kTellingHits = 16;

// The functions from here to Add may longjmp.

// Of `operand = constant`; otherwise null.
Expr* EqualedOperand(Expr* clause) {
  if (!IsA(clause, OpExpr) || get_oprrest(As<OpExpr>(clause)->opno) != F_EQSEL) return nullptr;
  List* operands = As<OpExpr>(clause)->args;
  if (IsA(llast(operands), Const)) return As<Expr>(linitial(operands));
  return IsA(linitial(operands), Const) ? As<Expr>(llast(operands)) : nullptr;
}

bool Serves(IndexOptInfo* index, Expr* clause) {
  if (index->relam != BTREE_AM_OID && index->relam != HASH_AM_OID) return false;
  const bool is_list = IsA(clause, ScalarArrayOpExpr);
  if (!is_list && !IsA(clause, OpExpr)) return false;
  List* operands = is_list ? As<ScalarArrayOpExpr>(clause)->args : As<OpExpr>(clause)->args;
  const Oid operator_id = is_list ? As<ScalarArrayOpExpr>(clause)->opno : As<OpExpr>(clause)->opno;
  const auto is_key = [&](Node* operand) { return match_index_to_operand(operand, 0, index); };
  return std::ranges::any_of(Each<Node>(operands), is_key) &&
         (op_in_opfamily(operator_id, index->opfamily[0]) || IsPrefixPattern(clause));
}

}  // namespace

bool UnreadClauses::Add(const RestrictInfo& clause) {
  Expr* safe = MakeSafe(root_, relation_, types_, As<Node>(clause.clause));
  if (safe == nullptr || trials_.Known(safe) == 0) return false;
  safe_ = Call([&] { return lappend(safe_, safe); });
  return true;
}

std::optional<double> UnreadClauses::ShareAmong(const estimate::Predicate& rows, double guess,
                                                size_t allowance) const {
  if (safe_ == NIL) return 1;
  Expr* all = Call([&] { return make_ands_explicit(safe_); });
  const std::optional<estimate::Tally> tally = trials_.OnSpecimens(all, rows, allowance);
  if (!tally) return std::nullopt;
  if (tally->hits >= kTellingHits || tally->seen >= 1) return tally->Share(guess);
  const bool is_filtered = rows.AnyCondition([](const estimate::Condition&) { return true; });
  if (is_filtered) return tally->Share(Overall(all, guess, allowance));
  return tally->Share(tally->hits == 0 ? ShareOfUnseen(all, guess, allowance) : guess);
}

// The other clauses may guard these, as in `b <> 0 AND a / b > 1`, so this may fail alone.
double UnreadClauses::Overall(Expr* all, double guess, size_t allowance) const {
  const auto tally = trials_.OnSpecimens(all, estimate::Predicate::EveryRow(), allowance);
  if (!tally) return guess;
  return tally->Share(tally->hits == 0 ? ShareOfUnseen(all, guess, allowance) : guess);
}

// No hit says only that it is rare. For `lower(name) = 'x'`, the number of values says how rare.
double UnreadClauses::ShareOfUnseen(Expr* all, double guess, size_t allowance) const {
  Expr* operand = Call([&] { return EqualedOperand(all); });
  const std::optional<double> values =
      operand != nullptr ? trials_.CountValues(operand, allowance) : std::nullopt;
  return std::min(guess, 1 / std::max(values.value_or(1), 1.0));
}

bool IsLookUp(RelOptInfo* rel, const RestrictInfo& clause) {
  return Call([&] {
    return std::ranges::any_of(Each<IndexOptInfo>(rel->indexlist),
                               [&](IndexOptInfo* index) { return Serves(index, clause.clause); });
  });
}

}  // namespace ufl::pg
