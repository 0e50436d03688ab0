#include "core/table/key_index.h"

#include <algorithm>
#include <array>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

bool IsMissing(std::span<const KeyColumn> columns, size_t row) {
  return std::ranges::any_of(
      columns, [&](const KeyColumn& column) { return column.missing && column.missing[row]; });
}

}  // namespace

void KeyIndex::HashAll(std::span<const KeyColumn> columns, std::span<uint32_t> hashes) const {
  std::ranges::fill(hashes, 0);
  for (const KeyColumn& column : columns) {
    for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = MixHash(hashes[i], column.values[i]);
  }
  for (const uint32_t hash : hashes) ids_.Prefetch(hash);
}

bool KeyIndex::Matches(uint32_t id, std::span<const KeyColumn> columns, size_t row) const {
  for (size_t c = 0; c < width_; ++c) {
    if (Part(id, c) != columns[c].values[row]) return false;
  }
  return true;
}

uint32_t KeyIndex::InsertRow(std::span<const KeyColumn> columns, size_t row, uint32_t hash) {
  const auto keep = [&] {
    for (const KeyColumn& column : columns) keys_.Append(column.values[row]);
    ++size_;
  };
  return ids_.Insert(
      hash, [&](uint32_t id) { return Matches(id, columns, row); }, keep);
}

void KeyIndex::Insert(std::span<const KeyColumn> columns, std::span<uint32_t> ids) {
  HashAll(columns, ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = IsMissing(columns, i) ? 0 : InsertRow(columns, i, ids[i]);
  }
}

uint32_t KeyIndex::Insert(int64_t first, int64_t second) {
  const std::array<KeyColumn, 2> columns{{{&first}, {&second}}};
  return InsertRow(columns, 0, MixHash(MixHash(0, first), second));
}

// Empty where a grid would be much larger than the hash table.
std::vector<KeyIndex::Axis> KeyIndex::CloseAxes() const {
  const uint64_t most_cells = std::min<uint64_t>(size_ * 16 + 4096, 1U << 31);
  uint64_t cells = 1;
  std::vector<Axis> axes;
  for (size_t c = 0; c < width_ && size_ > 1; ++c) {
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (uint32_t id = 1; id < size_; ++id) {
      least = std::min(least, Part(id, c));
      most = std::max(most, Part(id, c));
    }
    const uint64_t span = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
    if (span >= most_cells || (cells *= span + 2) > most_cells) return {};
    axes.push_back({least, static_cast<uint32_t>(span + 1)});
  }
  return axes;
}

void KeyIndex::Seal() {
  axes_ = CloseAxes();
  if (axes_.empty()) return;
  ids_ = IdTable();
  size_t cells = 1;
  for (const Axis& axis : axes_) cells *= size_t{axis.length} + 1;
  grid_.GrowTo(cells);
  for (uint32_t id = 1; id < size_; ++id) {
    if (id % (1U << 18) == 0) Poll();
    size_t cell = 0;
    for (size_t c = 0; c < width_; ++c) {
      cell = cell * (size_t{axes_[c].length} + 1) + (Part(id, c) - axes_[c].least);
    }
    grid_[cell] = id;
  }
}

void KeyIndex::FindInGrid(std::span<const KeyColumn> columns, std::span<uint32_t> ids) const {
  Vectorized([=, axes = axes_.data(), grid = grid_.data()] {
    std::ranges::fill(ids, 0);
    for (size_t c = 0; c < columns.size(); ++c) {
      const int64_t* values = columns[c].values;
      const Axis axis = axes[c];
      for (size_t i = 0; i < ids.size(); ++i) {
        const uint64_t offset =
            static_cast<uint64_t>(values[i]) - static_cast<uint64_t>(axis.least);
        const auto place = static_cast<uint32_t>(std::min<uint64_t>(offset, axis.length));
        ids[i] = ids[i] * (axis.length + 1) + place;
      }
    }
    for (uint32_t& id : ids) id = grid[id];
  });
}

void KeyIndex::Find(std::span<const KeyColumn> columns, std::span<uint32_t> ids) const {
  if (axes_.empty()) {
    HashAll(columns, ids);
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i] = ids_.Find(ids[i], [&](uint32_t id) { return Matches(id, columns, i); });
    }
  } else {
    FindInGrid(columns, ids);
  }
  for (const KeyColumn& column : columns) {
    for (size_t i = 0; column.missing != nullptr && i < ids.size(); ++i) {
      ids[i] = column.missing[i] ? 0 : ids[i];
    }
  }
}

}  // namespace ufl
