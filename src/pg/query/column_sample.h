#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/memory.h"
#include "core/estimate/training.h"
#include "pg/query/column_type.h"

namespace ufl::pg {

// The values of one column in the sampled rows. Everything here throws.
class ColumnSample {
 public:
  explicit ColumnSample(const ColumnType& type) : type_(type) {}

  // No longer ordered once its values were too wide to keep.
  [[nodiscard]] const ColumnType& type() const { return type_; }
  [[nodiscard]] size_t bytes() const { return bytes_.size(); }

  void Add(Datum value, bool is_null);
  // From here on it knows only which rows are NULL.
  void DropValues();

  // The result points into this.
  [[nodiscard]] estimate::RankedColumn Rank() const;

 private:
  [[nodiscard]] estimate::RankedColumn NumberByBytes() const;

  ColumnType type_;
  Vector<char> bytes_;
  Vector<uint32_t> ends_;
  Vector<bool> nulls_;
};

}  // namespace ufl::pg
