#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/array.h"
#include "core/table/id_table.h"
#include "core/table/row_source.h"

namespace ufl {

// Numbers distinct keys of `width` columns 1, 2, 3… Id 0 means no match: the key is unknown, or a
// part of it is missing. With no columns, every row has the same key.
class KeyIndex {
 public:
  explicit KeyIndex(size_t width) : width_(width), keys_(width) {}

  void Insert(std::span<const KeyColumn> columns, std::span<uint32_t> ids);
  // For an index of two columns.
  uint32_t Insert(int64_t first, int64_t second);

  // Ends inserting. Keys that fill their range closely enough get a table with a cell for each
  // possible key, so that finding one takes no hash and no comparison.
  void Seal();
  void Find(std::span<const KeyColumn> columns, std::span<uint32_t> ids) const;

  // One more than the last id.
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] int64_t Part(uint32_t id, size_t column) const {
    return keys_[id * width_ + column];
  }

 private:
  // A column's values from `least` on, and one more place for all others.
  struct Axis {
    int64_t least;
    uint32_t length;
  };

  void HashAll(std::span<const KeyColumn> columns, std::span<uint32_t> hashes) const;
  uint32_t InsertRow(std::span<const KeyColumn> columns, size_t row, uint32_t hash);
  [[nodiscard]] bool Matches(uint32_t id, std::span<const KeyColumn> columns, size_t row) const;
  [[nodiscard]] std::vector<Axis> CloseAxes() const;
  void FindInGrid(std::span<const KeyColumn> columns, std::span<uint32_t> ids) const;

  size_t width_;
  size_t size_ = 1;
  Array<int64_t> keys_;
  IdTable ids_;
  std::vector<Axis> axes_;
  Array<uint32_t> grid_;
};

}  // namespace ufl
