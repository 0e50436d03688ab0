#include "core/join/key_counts.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/vectorize.h"

namespace ufl {

int64_t SumCounts(std::span<const int64_t> counts) {
  // Summed in halves, which cannot overflow, so that the loop needs no branch.
  uint64_t high = 0;
  uint64_t low = 0;
  Vectorized([&] {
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

size_t NonzeroPositions(std::span<const int64_t> counts, std::span<uint32_t> positions) {
  size_t found = 0;
  Vectorized([=, &found] {
    const auto size = static_cast<uint32_t>(counts.size());
    size_t kept = 0;
    for (const int64_t count : counts) kept += count != 0 ? 1 : 0;
    if (kept == size) {
      for (uint32_t i = 0; i < size; ++i) positions[i] = i;
    } else {
      kept = 0;
      for (uint32_t i = 0; i < size; ++i) {
        positions[kept] = i;
        kept += counts[i] != 0 ? 1 : 0;
      }
    }
    found = kept;
  });
  return found;
}

int64_t CheckedCount(int64_t count) {
  if (count != kCountless) return count;
  throw Error(ErrorKind::kOutOfRange, "the join has more rows than a bigint can count", "",
              "Look for a missing join condition.");
}

void KeyCounts::Add(std::span<const uint32_t> keys, std::span<const int64_t> counts,
                    size_t key_count) {
  counts_.resize(key_count);
  for (size_t i = 0; i < keys.size(); ++i)
    counts_[keys[i]] = AddCounts(counts_[keys[i]], counts[i]);
}

void KeyCounts::Seal(JoinKind kind, size_t key_count) {
  counts_.resize(key_count);
  if (kind == JoinKind::kSemi || kind == JoinKind::kAnti) {
    std::ranges::fill(counts_, kind == JoinKind::kSemi ? 1 : 0);
    counts_[0] = kind == JoinKind::kAnti ? 1 : 0;
  }
  matches_count_one_ = counts_[0] <= 1 && std::all_of(counts_.begin() + 1, counts_.end(),
                                                      [](int64_t count) { return count == 1; });
}

void KeyCounts::Multiply(std::span<const uint32_t> keys, std::span<int64_t> counts) const {
  if (!matches_count_one_) {
    for (size_t i = 0; i < keys.size(); ++i) {
      int64_t product = 0;
      counts[i] =
          __builtin_mul_overflow(counts[i], counts_[keys[i]], &product) ? kCountless : product;
    }
  } else if (counts_[0] == 0) {
    Vectorized([=] {
      for (size_t i = 0; i < keys.size(); ++i) counts[i] &= -static_cast<int64_t>(keys[i] != 0);
    });
  }
}

}  // namespace ufl
