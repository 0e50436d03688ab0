#include "pg/query/array_clause.h"

#include <cmath>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"

extern "C" {
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

using estimate::Predicate;
using estimate::ValueSet;

std::optional<Comparison> Compare(const ArrayOperand& array, Oid operator_id, Oid collation) {
  return Comparison::Find({&array.element_type, &array.items->elements}, operator_id, collation);
}

// The rows that have the element, or those that lack it.
Predicate Having(const ArrayOperand& array, std::optional<uint32_t> cell, bool present) {
  if (!cell || array.items->elements.RowsIn(*cell) == 0) {
    return present ? Predicate() : Predicate::EveryRow();
  }
  const double state = present ? estimate::kPresent : estimate::kAbsent;
  return {array.items->first_item + *cell, ValueSet::Between(state, state + 1)};
}

}  // namespace

std::optional<ArrayClause> ArrayClause::OfElement(const ArrayOperand& array,
                                                  const ScalarArrayOpExpr& clause,
                                                  const Const& element) {
  auto equality =
      Compare(array, Call([&] { return get_commutator(clause.opno); }), clause.inputcollid);
  if (!equality || equality->IsEquality() != clause.useOr || element.constisnull)
    return std::nullopt;
  ArrayClause read(array);
  read.negated_ = !clause.useOr;
  read.heeds_nulls_ = true;
  read.Add(*equality, element.constvalue);
  return read;
}

std::optional<ArrayClause> ArrayClause::OfSet(const ArrayOperand& array, const Const& elements,
                                              Oid collation, bool all) {
  const auto listed =
      elements.constisnull ? std::nullopt : ElementsOf(elements.constvalue, kLongestArray);
  if (!listed) return std::nullopt;
  const Oid equals =
      Call([&] { return lookup_type_cache(listed->type, TYPECACHE_EQ_OPR)->eq_opr; });
  auto equality = Compare(array, equals, collation);
  if (!equality) return std::nullopt;
  ArrayClause read(array);
  read.all_ = all;
  for (int i = 0; i < listed->count; ++i) {
    if (listed->nulls[i]) {
      read.cells_.emplace_back();  // To these operators, NULL equals nothing.
    } else {
      read.Add(*equality, listed->values[i]);
    }
  }
  return read;
}

void ArrayClause::Add(Comparison& equality, Datum element) {
  const auto [begin, end] = equality.Locate(element);
  if (begin == end && array_.items->rare_share > 0) {
    ++rare_;
  } else {
    cells_.push_back(begin < end ? std::optional<uint32_t>(begin) : std::nullopt);
  }
}

std::optional<Predicate> ArrayClause::Giving(Outcome outcome) const {
  return rare_ == 0 ? std::optional(OnKnownElements(outcome)) : std::nullopt;
}

std::optional<double> ArrayClause::Guess(const estimate::Model& model) const {
  if (rare_ == 0 || negated_) return std::nullopt;
  const double known = model.Share(OnKnownElements({}));
  const double rare = array_.items->rare_share;
  return all_ ? known * std::pow(rare, rare_) : 1 - (1 - known) * std::pow(1 - rare, rare_);
}

Predicate ArrayClause::OnKnownElements(Outcome outcome) const {
  const bool matches = outcome.value != negated_;
  const bool every = all_ == matches;
  Predicate rows = every ? Predicate::EveryRow() : Predicate();
  for (const std::optional<uint32_t>& cell : cells_) {
    Poll();
    const Predicate one = Having(array_, cell, matches);
    rows = every ? rows.And(one) : rows.Or(one);
  }
  // The items do not tell false from NULL.
  if (heeds_nulls_ && matches == outcome.or_null) {
    const Predicate null_element = Having(array_, 0, matches);
    rows = matches ? rows.Or(null_element) : rows.And(null_element);
  }
  // A NULL array lacks every element, so it is among the rows so far unless one had to be present.
  const bool holds_nulls = cells_.empty() ? every : !matches;
  if (!array_.has_nulls || holds_nulls == outcome.or_null) return rows;
  const size_t column = array_.items->column;
  return holds_nulls ? rows.And({column, ValueSet::NotNull()})
                     : rows.Or({column, ValueSet::Null()});
}

}  // namespace ufl::pg
