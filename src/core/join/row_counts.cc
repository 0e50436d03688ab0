#include "core/join/row_counts.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/vectorize.h"

namespace ufl {

int64_t CheckedCount(int64_t count) {
  if (count != kCountless) return count;
  throw Error(ErrorKind::kOutOfRange, "the join has more rows than a bigint can count", "",
              "Look for a missing join condition.");
}

void RowCounts::Reset(size_t size) {
  if (!all_ones_) Vectorized([counts = std::span(counts_)] { std::ranges::fill(counts, 1); });
  all_ones_ = true;
  size_ = size;
  if (size <= counts_.size()) return;
  counts_.resize(size, 1);
  nonzero_rows_.resize(size);
  all_rows_.resize(size);
  std::iota(all_rows_.begin(), all_rows_.end(), 0);
}

void RowCounts::KeepOnly(std::span<const uint32_t> rows) {
  size_ = rows.size();
  for (size_t i = 0; i < rows.size(); ++i) counts_[i] = counts_[rows[i]];
}

int64_t RowCounts::Sum() const {
  if (all_ones_) return static_cast<int64_t>(size_);
  // Summed in halves, which cannot overflow, so that the loop needs no branch.
  uint64_t high = 0;
  uint64_t low = 0;
  Vectorized([&, counts = std::span(counts_).first(size_)] {
    uint64_t high_sum = 0;
    uint64_t low_sum = 0;
    for (const int64_t count : counts) {
      high_sum += static_cast<uint64_t>(count) >> 32;
      low_sum += static_cast<uint64_t>(count) & UINT32_MAX;
    }
    high = high_sum;
    low = low_sum;
  });
  if (high > INT32_MAX) return kCountless;
  return AddCounts(static_cast<int64_t>(high << 32), static_cast<int64_t>(low));
}

std::span<const uint32_t> RowCounts::NonzeroRows() {
  if (all_ones_) return {all_rows_.data(), size_};
  const int64_t* counts = counts_.data();
  uint32_t* rows = nonzero_rows_.data();
  size_t kept = 0;
  for (size_t i = 0, size = size_; i < size; ++i) {
    rows[kept] = i;
    kept += counts[i] != 0 ? 1 : 0;
  }
  return {rows, kept};
}

}  // namespace ufl
