#include "pg/query/scan/input_reader.h"

#include <algorithm>
#include <numeric>

#include "pg/backend/lists.h"
#include "pg/backend/progress.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace ufl::pg {

// May longjmp.
InputReader::Operand InputReader::Prepare(Expr* expression, TupleDesc row) {
  Operand operand{getBaseType(exprType(As<Node>(expression)))};
  if (!IsA(expression, Var)) expression = expression_planner(expression);
  Expr* bare = expression;
  while (IsA(bare, RelabelType)) bare = As<RelabelType>(bare)->arg;
  if (IsA(bare, Var)) {
    operand.column = As<Var>(bare)->varattno - 1;
  } else {
    operand.evaluator = New(RowEvaluator::ForValue(expression, row));
    operand.computed = DatumColumn::Allocate();
  }
  return operand;
}

InputReader::InputReader(const InputQuery& input, TupleDesc row, RowFeed& feed,
                         std::span<const ValueUse> uses, std::span<ValueCoder> coders, bool is_root)
    : feed_(feed),
      kind_(input.kind),
      unknown_keys_(is_root ? ValueCoder::Unknown::kIsMissing : ValueCoder::Unknown::kIsAdded),
      feed_columns_(row->natts),
      batch_context_(Call([] { return NewBatchContext(); })),
      all_rows_(kBatchRows),
      loaded_(uses.size()) {
  std::iota(all_rows_.begin(), all_rows_.end(), 0);
  for (Expr* key : Each<Expr>(input.keys)) {
    const int key_class = list_nth_int(input.key_classes, static_cast<int>(keys_.size()));
    keys_.push_back({Call([&] { return Prepare(key, row); }), &coders[key_class]});
  }
  keys.resize(keys_.size());
  for (Expr* expression : Each<Expr>(input.values)) {
    const ValueUse use = uses[values_.size()];
    Value& value = values_.emplace_back(Value{Call([&] { return Prepare(expression, row); })});
    const Oid collation = Call([&] { return exprCollation(As<Node>(expression)); });
    if (use == ValueUse::kNumber) {
      value.numbers.emplace(value.operand.type);
    } else if (use == ValueUse::kHash) {
      value.hashes.emplace(value.operand.type, collation);
    } else {
      value.levels =
          std::make_unique<LevelDecoder>(value.operand.type, collation, use == ValueUse::kLevel);
    }
  }
  if (input.late_filters == NIL) return;
  late_filter_ = Call([&] {
    List* planned = As<List>(expression_planner(As<Expr>(input.late_filters)));
    return New(RowEvaluator::ForConditions(planned, row, nullptr));
  });
}

// Only `rows` of the result are set.
const DatumColumn& InputReader::Compute(Operand& operand, std::span<const uint32_t> rows) {
  if (operand.evaluator == nullptr) return columns_[operand.column];
  DatumColumn& out = operand.computed;
  out.has_nulls = false;
  Call([&] {
    for (const uint32_t row : rows) {
      out.values[row] = operand.evaluator->Evaluate(columns_, row, &out.nulls[row]);
      out.has_nulls |= out.nulls[row];
      CheckBatchMemory();
    }
  });
  return out;
}

KeyColumn InputReader::ReadKey(Key& key) {
  const auto rows = std::span(all_rows_).first(size);
  const DatumColumn& column = Compute(key.operand, rows);
  key.values.resize(size);
  if (key.coder->IsDirect()) {
    ValueCoder::WriteDirect(key.operand.type, {column.values, size}, key.values.data());
  } else {
    // The root gives 0 to a value that no other input has, and no index holds 0.
    codes_.resize(size);
    key.coder->Encode(key.operand.type, column, rows, unknown_keys_, codes_.data());
    std::ranges::copy(codes_, key.values.begin());
  }
  return {key.values.data(), column.has_nulls ? column.nulls : nullptr};
}

void InputReader::Offer(const DatumBatch& rows, FunctionRef<void(Batch&)> consume) {
  MemoryContext outer = MemoryContextSwitchTo(batch_context_);
  size = rows.size;
  columns_ = rows.columns;
  for (size_t k = 0; k < keys_.size(); ++k) keys[k] = ReadKey(keys_[k]);
  if (late_filter_ != nullptr) {
    Call([&] {
      for (size_t row = 0; row < size; ++row) fails_[row] = !late_filter_->AllTrue(columns_, row);
    });
    rejected = fails_.data();
  }
  consume(*this);
  MemoryContextSwitchTo(outer);
  MemoryContextReset(batch_context_);
  Progress::AddRows(rows.size);
}

void InputReader::Scan(FunctionRef<void(Batch&)> consume) {
  Progress::BeginScan();
  is_padding = false;
  feed_.Scan([&](const DatumBatch& rows) { Offer(rows, consume); });
  if (kind_ != JoinKind::kLeft) return;
  Datum nothing = 0;
  bool is_null = true;
  const std::vector<DatumColumn> nulls(feed_columns_, {&nothing, &is_null, true});
  is_padding = true;
  Offer({1, nulls}, consume);
}

std::span<const ValueColumn> InputReader::Load(std::span<const uint32_t> rows) {
  for (size_t v = 0; v < values_.size(); ++v) {
    Value& value = values_[v];
    const DatumColumn& column = Compute(value.operand, rows);
    loaded_[v] = value.numbers  ? value.numbers->Decode(column, rows)
                 : value.hashes ? ValueColumn{.codes = value.hashes->Hash(column, rows)}
                                : ValueColumn{.codes = value.levels->Decode(column, rows)};
  }
  return loaded_;
}

}  // namespace ufl::pg
