#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/table/row_source.h"
#include "pg/query/scan/levels.h"
#include "pg/query/scan/numbers.h"
#include "pg/query/scan/row_evaluator.h"
#include "pg/query/scan/value_hasher.h"
#include "pg/query/split/input_query.h"

namespace ufl::pg {

enum class ValueUse : uint8_t { kNumber, kLevel, kGroup, kHash };

// Turns the rows of a feed into the engine's batches. This throws, and never longjmps.
class InputReader final : public RowSource, private Batch {
 public:
  // `uses` has one for each of the input's values, and `coders` one for each class of keys.
  // `row` describes the feed's columns.
  InputReader(const InputQuery& input, TupleDesc row, RowFeed& feed, std::span<const ValueUse> uses,
              std::span<ValueCoder> coders, bool is_root);

  void Scan(FunctionRef<void(Batch&)> consume) override;

  // For a value that is used as a level or a group.
  [[nodiscard]] std::string LevelText(size_t position, uint32_t code) const {
    return values_[position].levels->Text(code);
  }

 private:
  // A column of the feed, or an expression over them.
  struct Operand {
    Oid type;
    int column = -1;
    RowEvaluator* evaluator = nullptr;
    DatumColumn computed{};
  };

  struct Key {
    Operand operand;
    ValueCoder* coder;
    std::vector<int64_t> values;
  };

  struct Value {
    Operand operand;
    std::optional<NumberDecoder> numbers;
    std::unique_ptr<LevelDecoder> levels;
    std::optional<ValueHasher> hashes;
  };

  static Operand Prepare(Expr* expression, TupleDesc row);
  const DatumColumn& Compute(Operand& operand, std::span<const uint32_t> rows);
  void Offer(const DatumBatch& rows, FunctionRef<void(Batch&)> consume);
  KeyColumn ReadKey(Key& key);
  std::span<const ValueColumn> Load(std::span<const uint32_t> rows) override;

  RowFeed& feed_;
  JoinKind kind_;
  ValueCoder::Unknown unknown_keys_;
  int feed_columns_;
  MemoryContext batch_context_;
  std::vector<Key> keys_;
  std::vector<Value> values_;
  RowEvaluator* late_filter_ = nullptr;
  std::array<bool, kBatchRows> fails_{};
  std::vector<uint32_t> all_rows_;
  std::vector<uint32_t> codes_;
  std::span<const DatumColumn> columns_;
  std::vector<ValueColumn> loaded_;
};

}  // namespace ufl::pg
