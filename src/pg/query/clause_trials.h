#pragma once

// Tries clauses that are no comparison with a constant on the values that a model keeps. They come
// from MakeSafe. An `allowance` is the most values to try. Where a clause fails on one of them, the
// answer is nothing. A backend remembers its latest answers. Everything here throws.

#include <optional>
#include <span>

#include "core/estimate/model.h"
#include "pg/query/comparison.h"

namespace ufl::pg {

class ClauseTrials {
 public:
  ClauseTrials(std::span<const ColumnType> types, const estimate::Model& model)
      : types_(types), model_(model) {}

  // A clause on one column, as sets of its cells. Nothing unless the clause judges the values of a
  // cell alike, as it does if there is only one, or if it follows their order.
  [[nodiscard]] std::optional<Verdicts> OnCells(Expr* clause, size_t column) const;

  // How many specimens have a value in every column of the clause.
  [[nodiscard]] size_t Known(Expr* clause) const;
  // On those of the specimens that are among `rows`.
  [[nodiscard]] std::optional<estimate::Tally> OnSpecimens(Expr* clause,
                                                           const estimate::Predicate& rows,
                                                           size_t allowance) const;
  // How many different values an expression has in the table.
  [[nodiscard]] std::optional<double> CountValues(Expr* operand, size_t allowance) const;

 private:
  std::span<const ColumnType> types_;
  const estimate::Model& model_;
};

}  // namespace ufl::pg
