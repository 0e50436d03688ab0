#pragma once

// "column operator constant", as a set of the column's values. Everything here throws.

#include <optional>
#include <span>
#include <utility>

#include "core/estimate/column.h"
#include "pg/query/column_type.h"

namespace ufl::pg {

// A clause with a longer constant is not read.
inline constexpr int kLongestArray = 1000;

// What is asked of a clause: that it has this value, or else that it is NULL.
struct Outcome {
  [[nodiscard]] Outcome operator!() const { return {!value, or_null}; }

  bool value = true;
  bool or_null = false;
};

// The values for which a clause is true, and those for which it is false. For the rest it is NULL.
struct Verdicts {
  [[nodiscard]] Verdicts operator!() const { return {when_false, when_true}; }
  [[nodiscard]] estimate::ValueSet Giving(Outcome outcome) && {
    if (outcome.or_null) return ~(outcome.value ? when_false : when_true);
    return std::move(outcome.value ? when_true : when_false);
  }

  estimate::ValueSet when_true;
  estimate::ValueSet when_false;
};

// A column as a clause has it: bare, or under a cast that keeps its values apart and in order.
struct ColumnOperand {
  const ColumnType* type;
  const estimate::Column* cells;
  const FuncExpr* cast = nullptr;
};

class Comparison {
 public:
  // Nothing unless the operator compares in the order in which the column was learned.
  [[nodiscard]] static std::optional<Comparison> Find(const ColumnOperand& column, Oid operator_id,
                                                      Oid collation);

  [[nodiscard]] Verdicts With(const Const& constant);
  // `= ANY` and `<> ALL`; nothing for any other operator, or for a very long array.
  [[nodiscard]] std::optional<Verdicts> WithArray(const Const& array, bool any);
  // Nothing if it is neither = nor <>; otherwise whether it is =.
  [[nodiscard]] std::optional<bool> IsEquality() const;
  [[nodiscard]] estimate::Span Locate(Datum constant);

 private:
  bool LookUp(Oid operator_id, Oid collation);
  [[nodiscard]] int Compare(std::string_view stored, Datum constant);
  [[nodiscard]] double Interpolate(std::string_view low, std::string_view high, Datum constant);

  ColumnOperand column_{};
  int strategy_ = 0;
  bool negated_ = false;
  Oid constant_type_ = InvalidOid;
  FmgrInfo order_{};
  FmgrInfo cast_{};
};

}  // namespace ufl::pg
