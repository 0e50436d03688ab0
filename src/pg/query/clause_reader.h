#pragma once

// Turns the planner's clauses into predicates. It knows an allow-list of forms, and runs nothing on
// stored values but a type's comparison function and a few widening casts. Everything here throws.

#include <optional>
#include <span>

#include "core/estimate/predicate.h"
#include "pg/query/comparison.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

class ClauseReader {
 public:
  // `types` and `cells` run in step. The clauses are on the relation numbered `relation`.
  ClauseReader(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
               std::span<const estimate::Column> cells)
      : root_(root), relation_(relation), types_(types), cells_(cells) {}

  // The rows for which the clause has the given truth; nothing if it has another form.
  [[nodiscard]] std::optional<estimate::Predicate> Read(Node* clause, bool truth = true) const;

 private:
  // A clause on one column.
  struct Leaf {
    size_t column;
    Verdicts verdicts;
  };

  [[nodiscard]] std::optional<estimate::Predicate> ReadConnective(const BoolExpr& clause,
                                                                  bool truth) const;
  [[nodiscard]] std::optional<Leaf> ReadLeaf(Node* clause) const;
  [[nodiscard]] std::optional<Leaf> ReadOperator(const OpExpr& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadArrayOperator(const ScalarArrayOpExpr& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadNullTest(const NullTest& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadBooleanTest(const BooleanTest& clause) const;
  [[nodiscard]] std::optional<Leaf> ReadBooleanColumn(Node* clause) const;

  [[nodiscard]] std::optional<ColumnOperand> ColumnOf(Node* node) const;
  [[nodiscard]] const Const* ConstantOf(Node* node) const;
  [[nodiscard]] Leaf LeafOn(const ColumnOperand& column, Verdicts verdicts) const;

  PlannerInfo* root_;
  Index relation_;
  std::span<const ColumnType> types_;
  std::span<const estimate::Column> cells_;
};

}  // namespace ufl::pg
