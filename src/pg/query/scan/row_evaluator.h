#pragma once

#include <cstddef>
#include <span>

#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace ufl::pg {

// Evaluates expressions on the rows of batches. It lives in the current memory context, and
// everything here may longjmp.
class RowEvaluator {
 public:
  // A Var is an attribute of `row`, and `columns` gives each attribute's place in a batch; null if
  // that is its own. The expressions must be as the planner leaves them.
  static RowEvaluator ForConditions(List* conditions, TupleDesc row, const int* columns);
  static RowEvaluator ForValue(Expr* value, TupleDesc row);

  // Whether every condition is true, tested in order.
  [[nodiscard]] bool AllTrue(std::span<const DatumColumn> batch, size_t row) const;
  // The value, in the current memory context.
  Datum Evaluate(std::span<const DatumColumn> batch, size_t row, bool* is_null) const;

 private:
  struct Binding {
    int attribute;
    int column;
  };

  RowEvaluator(ExprState* state, List* expressions, TupleDesc row, const int* columns);
  void Bind(std::span<const DatumColumn> batch, size_t row) const;

  ExprState* state_;
  ExprContext* context_;
  std::span<Binding> bindings_;
  int16 length_ = 0;  // Of the value's type.
  bool by_value_ = true;
};

// The attributes that expressions refer to, from 0.
[[nodiscard]] Bitmapset* AttributesOf(List* expressions);

}  // namespace ufl::pg
