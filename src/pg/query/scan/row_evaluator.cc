#include "pg/query/scan/row_evaluator.h"

#include "pg/backend/lists.h"

extern "C" {
#include <executor/executor.h>
#include <optimizer/optimizer.h>
#include <utils/datum.h>
}

namespace ufl::pg {

Bitmapset* AttributesOf(List* expressions) {
  Bitmapset* attributes = nullptr;
  for (auto* column : Each<Var>(pull_var_clause(As<Node>(expressions), 0))) {
    attributes = bms_add_member(attributes, column->varattno - 1);
  }
  return attributes;
}

RowEvaluator RowEvaluator::ForConditions(List* conditions, TupleDesc row, const int* columns) {
  return {ExecInitQual(conditions, nullptr), conditions, row, columns};
}

RowEvaluator RowEvaluator::ForValue(Expr* value, TupleDesc row) {
  RowEvaluator evaluator(ExecInitExpr(value, nullptr), lappend(NIL, value), row, nullptr);
  get_typlenbyval(exprType(As<Node>(value)), &evaluator.length_, &evaluator.by_value_);
  return evaluator;
}

RowEvaluator::RowEvaluator(ExprState* state, List* expressions, TupleDesc row, const int* columns)
    : state_(state), context_(CreateStandaloneExprContext()) {
  context_->ecxt_scantuple = ExecStoreAllNullTuple(MakeSingleTupleTableSlot(row, &TTSOpsVirtual));
  const Bitmapset* attributes = AttributesOf(expressions);
  const size_t count = bms_num_members(attributes);
  bindings_ = {palloc_array(Binding, count), count};
  Binding* next = bindings_.data();
  for (const int attribute : Members(attributes)) {
    *next++ = {attribute, columns != nullptr ? columns[attribute] : attribute};
  }
}

void RowEvaluator::Bind(std::span<const DatumColumn> batch, size_t row) const {
  CHECK_FOR_INTERRUPTS();
  // The row before may have left megabytes: a document unpacked for the sake of one field.
  if (!context_->ecxt_per_tuple_memory->isReset) ResetExprContext(context_);
  const TupleTableSlot* slot = context_->ecxt_scantuple;
  for (const auto [attribute, column] : bindings_) {
    slot->tts_values[attribute] = batch[column].values[row];
    slot->tts_isnull[attribute] = batch[column].IsNull(row);
  }
}

bool RowEvaluator::AllTrue(std::span<const DatumColumn> batch, size_t row) const {
  Bind(batch, row);
  return ExecQual(state_, context_);
}

Datum RowEvaluator::Evaluate(std::span<const DatumColumn> batch, size_t row, bool* is_null) const {
  Bind(batch, row);
  const Datum value = ExecEvalExprSwitchContext(state_, context_, is_null);
  return by_value_ || *is_null ? value : datumCopy(value, false, length_);
}

}  // namespace ufl::pg
