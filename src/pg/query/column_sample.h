#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/base/memory.h"
#include "core/estimate/training.h"
#include "pg/query/column_type.h"

namespace ufl::pg {

// The values of one column in the sampled rows. Everything here throws.
class ColumnSample {
 public:
  ColumnSample(const ColumnType& type, size_t widest_array);

  // No longer ordered once its values were too wide to keep.
  [[nodiscard]] const ColumnType& type() const { return type_; }
  [[nodiscard]] size_t bytes() const {
    return bytes_.size() + (elements_ ? elements_->bytes() : 0);
  }

  void Add(Datum value, bool is_null);
  // From here on it knows only which rows are NULL.
  void DropValues();

  // The result points into this.
  [[nodiscard]] estimate::RankedColumn Rank() const;
  // The same for an array's elements; nothing if it keeps none.
  [[nodiscard]] std::optional<estimate::RankedArray> RankElements() const;

 private:
  void AddElements(Datum array);
  [[nodiscard]] estimate::RankedColumn NumberByBytes() const;

  ColumnType type_;
  size_t widest_array_;
  Vector<char> bytes_;
  Vector<uint32_t> ends_;
  Vector<bool> nulls_;
  std::unique_ptr<ColumnSample> elements_;
  Vector<uint32_t> element_ends_;
};

}  // namespace ufl::pg
