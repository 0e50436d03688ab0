#include "core/regress/folds.h"

#include <bit>
#include <cmath>

#include "core/base/vectorize.h"

namespace ufl {
namespace {

// All in 32 bits, which vectors multiply quickly.
uint32_t Mix(uint32_t hash, uint32_t word) {
  hash = (hash ^ word) * 0x9E3779B1U;
  return hash ^ hash >> 15;
}

// Equal numbers give one word, and so does every NULL.
uint32_t Word(double number) {
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);
  const uint32_t word =
      static_cast<uint32_t>(bits >> 32) + static_cast<uint32_t>(bits) * 0x85EBCA6BU;
  return std::isnan(number) ? 1 : word;
}

void MixIn(const ValueColumn& column, std::span<uint32_t> hashes) {
  Vectorized([=] {
    if (column.codes != nullptr) {
      for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = Mix(hashes[i], column.codes[i]);
    } else if (column.low == nullptr) {
      for (size_t i = 0; i < hashes.size(); ++i) hashes[i] = Mix(hashes[i], Word(column.high[i]));
    } else {
      // The low part counts only where it tells whole numbers apart. A decimal then hashes as the
      // nearest double does.
      for (size_t i = 0; i < hashes.size(); ++i) {
        const double low = std::abs(column.high[i]) >= 0x1p53 ? column.low[i] : 0;
        hashes[i] = Mix(hashes[i], Word(column.high[i]) + 3 * Word(low));
      }
    }
  });
}

}  // namespace

std::span<const uint32_t> FoldChooser::Choose(std::span<const ValueColumn> columns, size_t rows) {
  hashes_.assign(rows, 0x2545F491U);
  for (const ValueColumn& column : columns) MixIn(column, hashes_);
  Vectorized([hashes = std::span(hashes_), folds = static_cast<uint32_t>(folds_)] {
    for (uint32_t& hash : hashes) hash = (Mix(Mix(hash, 0), 0) >> 8) * folds >> 24;
  });
  const double* numbers = columns.size() == 1 ? columns[0].high : nullptr;
  for (size_t i = 0; numbers != nullptr && i < rows; ++i) {
    const double number = numbers[i];
    if (number >= 0 && number <= static_cast<double>(folds_) && number == std::floor(number))
      hashes_[i] = static_cast<size_t>(number) % folds_;
  }
  return hashes_;
}

}  // namespace ufl
