#pragma once

// The share of the rows that passes clauses which are no sets of cells. Everything here throws.

#include <optional>
#include <span>

#include "pg/query/clause_trials.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

class UnreadClauses {
 public:
  UnreadClauses(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
                const estimate::Model& model)
      : root_(root), relation_(relation), types_(types), trials_(types, model) {}

  // False if it cannot be tried on the model's specimens.
  [[nodiscard]] bool Add(const RestrictInfo& clause);

  // The share of `rows` that passes all that were added, if the specimens don't belie `guess`.
  // Nothing if one of the clauses failed. `allowance` is the most values to try them on.
  [[nodiscard]] std::optional<double> ShareAmong(const estimate::Predicate& rows, double guess,
                                                 size_t allowance) const;

 private:
  [[nodiscard]] double Overall(Expr* all, double guess, size_t allowance) const;
  [[nodiscard]] double ShareOfUnseen(Expr* all, double guess, size_t allowance) const;

  PlannerInfo* root_;
  Index relation_;
  std::span<const ColumnType> types_;
  ClauseTrials trials_;
  List* safe_ = NIL;
};

// Whether a B-tree or a hash index can look it up. PostgreSQL then has statistics for it, also for
// an expression, and the query may take only microseconds.
[[nodiscard]] bool IsLookUp(RelOptInfo* rel, const RestrictInfo& clause);

}  // namespace ufl::pg
