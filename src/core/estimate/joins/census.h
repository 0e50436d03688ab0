#pragma once

// Numbers the distinct keys of a domain, and counts their rows in each of its columns.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/joins/key_rows.h"
#include "core/table/key_index.h"

namespace ufl::estimate {

// Of a table that was read in part, a count tells something only if it comes from so many pages.
inline constexpr uint32_t kPagesToTrust = 6;

// For each key, by its number. Number 0 is NULL.
struct Degrees {
  // Its rows in the whole table; 0 if too few were seen to tell.
  [[nodiscard]] double Trusted(size_t key) const {
    return share >= 1 || pages[key] >= kPagesToTrust ? rows[key] / share : 0;
  }
  [[nodiscard]] size_t Present() const;
  [[nodiscard]] size_t RowsWithKey() const;
  [[nodiscard]] bool IsUnique() const { return Present() == RowsWithKey(); }

  double share;
  Vector<uint32_t> rows;
  Vector<uint32_t> pages;
};

class Census {
 public:
  explicit Census(std::span<const KeyOfTable> columns);

  [[nodiscard]] std::span<const KeyOfTable> columns() const { return columns_; }
  // NULL included.
  [[nodiscard]] size_t keys() const { return index_.size(); }
  [[nodiscard]] int64_t Value(uint32_t key) const { return index_.Part(key, 0); }
  // The number of each row's key.
  [[nodiscard]] std::span<const uint32_t> Numbers(size_t column) const { return numbers_[column]; }
  [[nodiscard]] Degrees Count(size_t column) const;

 private:
  std::span<const KeyOfTable> columns_;
  KeyIndex index_{1};
  std::vector<Vector<uint32_t>> numbers_;
};

// Whether the values bear out the guess that `from` refers to `to`: nearly every value of `to` is
// distinct, and most rows of `from` find one.
[[nodiscard]] bool SeemsToRefer(const KeyOfTable& from, const KeyOfTable& to);

}  // namespace ufl::estimate
