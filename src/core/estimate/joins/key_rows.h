#pragma once

// What learning the joins reads of a table: its keys, and a rough picture of its other columns.

#include <cstdint>
#include <limits>
#include <vector>

#include "core/base/memory.h"

namespace ufl::estimate {

// It matches nothing.
inline constexpr int64_t kNullKey = std::numeric_limits<int64_t>::min();

struct KeyValues {
  // For each row. They are equal where the keys are.
  Vector<int64_t> values;
  // Whether they are the keys themselves, and not hashes.
  bool ordered = false;
  // Those of the table's `attributes` that are parts of this key.
  std::vector<size_t> own_attributes;
};

struct KeyRows {
  [[nodiscard]] size_t size() const { return page_ends.empty() ? 0 : page_ends.back(); }
  [[nodiscard]] bool is_whole() const { return share >= 1; }

  // The part of the table's pages that was read.
  double share = 1;
  // Where each page's rows end. Rows on one page are not drawn independently.
  Vector<uint32_t> page_ends;
  std::vector<KeyValues> keys;
  // For some columns, the level of each row's value. See Quantiles.
  std::vector<Vector<uint8_t>> attributes;
};

// One key of one table. A domain is a set of these that join each other.
struct KeyOfTable {
  [[nodiscard]] const KeyValues& values() const { return table->keys[key]; }

  const KeyRows* table;
  size_t key;
};

}  // namespace ufl::estimate
