#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ufl {

// Counts stick here and do not fail: a key that overflows may never be reached.
constexpr int64_t kCountless = INT64_MAX;

[[nodiscard]] inline int64_t AddCounts(int64_t a, int64_t b) {
  return __builtin_add_overflow(a, b, &a) ? kCountless : a;
}

[[nodiscard]] inline int64_t MultiplyCounts(int64_t a, int64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? kCountless : a;
}

// An error if the count has overflowed.
[[nodiscard]] int64_t CheckedCount(int64_t count);

// For each row of a batch, how many rows of a join it is in. Where foreign keys hold and nothing
// is NULL that is 1 for all, and then nothing here touches the rows.
class RowCounts {
 public:
  // This many ones.
  void Reset(size_t size);
  [[nodiscard]] std::span<int64_t> Edit() {
    all_ones_ = false;
    return {counts_.data(), size_};
  }
  // Keeps these rows, which ascend.
  void KeepOnly(std::span<const uint32_t> rows);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool all_ones() const { return all_ones_; }
  [[nodiscard]] int64_t operator[](size_t row) const { return counts_[row]; }
  [[nodiscard]] int64_t Sum() const;
  // The rows whose count is not 0. The result lasts until the next call, or Reset().
  [[nodiscard]] std::span<const uint32_t> NonzeroRows();

 private:
  size_t size_ = 0;
  bool all_ones_ = true;  // Then of the whole vector, and not only of its first size_.
  std::vector<int64_t> counts_;
  std::vector<uint32_t> all_rows_;
  std::vector<uint32_t> nonzero_rows_;
};

}  // namespace ufl
