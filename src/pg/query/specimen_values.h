#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/memory.h"
#include "pg/query/column_type.h"

namespace ufl::pg {

// The values that the specimens have in one column, in case that it turns out to keep no others.
// Rows come in the table's order, so it cannot know which will fit: it lets go of the last half
// whenever it is full. Everything here throws.
class SpecimenValues {
 public:
  SpecimenValues(const ColumnType& type, size_t bytes);

  [[nodiscard]] bool Wants(uint32_t specimen) const { return specimen < wanted_; }
  void Add(uint32_t specimen, Datum value, bool is_null);
  // For estimate::RankedColumn. The result points into this.
  [[nodiscard]] Vector<std::optional<std::string_view>> InOrder() const;

 private:
  ColumnType type_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  uint32_t wanted_;
  Vector<std::pair<uint32_t, std::optional<std::string>>> values_;
};

}  // namespace ufl::pg
