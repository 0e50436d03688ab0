#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pg/sql/predict/scorer.h"

namespace ufl::pg {

// What one call of predict in a query keeps from row to row: each model that it has met, decoded.
// It goes with the query's memory. This throws, and never longjmps.
class ScorerCache {
 public:
  [[nodiscard]] static ScorerCache& Of(FunctionCallInfo call) {
    void* cache = call->flinfo->fn_extra;
    return cache != nullptr ? *static_cast<ScorerCache*>(cache) : Attach(call->flinfo);
  }

  // It lasts until the next call.
  [[nodiscard]] Scorer& For(Datum model);

  // Of the last row.
  RowShape shape;
  uint64_t shape_identity = 0;
  // The type of a row that predict_columns gets in one piece.
  Oid whole = InvalidOid;
  TupleDesc description = nullptr;
  // Of an interval.
  TupleDesc result = nullptr;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static ScorerCache& Attach(FmgrInfo* function);

  // By the first bytes of a model's datum.
  std::unordered_map<std::string, std::unique_ptr<Scorer>, Hash, std::equal_to<>> scorers_;
  size_t bytes_ = 0;
  std::string_view last_key_;
  Scorer* last_ = nullptr;
  MemoryContextCallback cleanup_{};
};

}  // namespace ufl::pg
