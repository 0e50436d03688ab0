#pragma once

// Turns the planner's clauses into predicates. It knows an allow-list of forms, for which it runs
// nothing on stored values but a type's comparison function and a few widening casts. Everything
// here throws.

#include <optional>
#include <span>

#include "core/estimate/model.h"
#include "pg/query/array_clause.h"
#include "pg/query/comparison.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

class ClauseReader {
 public:
  // `types` runs in step with the model's columns. The clauses are on the relation numbered
  // `relation`.
  ClauseReader(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
               const estimate::Model& model)
      : root_(root), relation_(relation), types_(types), model_(model) {}

  // From here on, any other clause on one column is tried on the column's cells, up to so many in
  // all. Its predicate is then good for an estimate, and not for an interval.
  void AllowTrials(size_t cells) { allowance_ = cells; }

  // The rows for which the clause has the given outcome; nothing if it has another form.
  [[nodiscard]] std::optional<estimate::Predicate> Read(Node* clause, Outcome outcome = {}) const;
  // The share that passes a clause which Read declines for its rare array elements.
  [[nodiscard]] std::optional<double> Guess(Node* clause) const;
  // The rows that pass every one of a list of bare clauses.
  [[nodiscard]] std::optional<estimate::Predicate> ReadAll(List* clauses) const;

 private:
  // A clause on one column.
  struct Leaf {
    size_t column;
    Verdicts verdicts;
  };

  [[nodiscard]] std::optional<estimate::Predicate> ReadConnective(const BoolExpr& clause,
                                                                  Outcome outcome) const;
  [[nodiscard]] std::optional<estimate::Predicate> ReadBooleanTest(const BooleanTest& clause,
                                                                   bool value) const;
  [[nodiscard]] std::optional<ArrayClause> ReadArrayClause(Node* clause) const;
  [[nodiscard]] std::optional<Leaf> ReadLeaf(Node* clause) const;
  [[nodiscard]] std::optional<Leaf> ReadOperator(const OpExpr& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadArrayOperator(const ScalarArrayOpExpr& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadNullTest(const NullTest& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadBooleanColumn(Node* clause) const;
  [[nodiscard]] std::optional<Leaf> TryOnCells(Node* clause) const;

  [[nodiscard]] std::optional<ColumnOperand> ColumnOf(Node* node) const;
  [[nodiscard]] std::optional<ArrayOperand> ArrayOf(Node* node) const;
  [[nodiscard]] const Const* ConstantOf(Node* node) const;
  [[nodiscard]] Leaf LeafOn(const ColumnOperand& column, Verdicts verdicts) const;

  PlannerInfo* root_;
  Index relation_;
  std::span<const ColumnType> types_;
  const estimate::Model& model_;
  mutable size_t allowance_ = 0;
};

}  // namespace ufl::pg
