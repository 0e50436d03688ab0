#include "core/regress/folds.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/vectorize.h"

namespace ufl {
namespace {

uint32_t Mix(uint32_t word) {
  word = (word ^ word >> 16) * 0x9E3779B1U;
  word = (word ^ word >> 15) * 0x85EBCA6BU;
  return word ^ word >> 16;
}

// Equal numbers give one word, and so does every NULL.
uint64_t Word(double number) {
  constexpr int64_t kInfinity = int64_t{0x7FF} << 52;
  const auto bits = std::bit_cast<int64_t>(number + 0.0);
  return (bits & INT64_MAX) > kInfinity ? -1 : bits;
}

// Shifts and additions only: vectors cannot multiply words this long.
void AddColumn(const ValueColumn& column, std::span<uint64_t> sums) {
  const auto add = [sums](auto word_of) {
    Vectorized([=] {
      for (size_t i = 0; i < sums.size(); ++i) {
        const uint64_t sum = sums[i] + (sums[i] << 11) + word_of(i);
        sums[i] = sum ^ sum >> 27;
      }
    });
  };
  if (column.codes != nullptr) {
    add([=](size_t i) { return column.codes[i]; });
  } else if (column.low == nullptr) {
    add([=](size_t i) { return Word(column.high[i]); });
  } else {
    // The low part counts only where it tells whole numbers apart. A decimal then hashes as the
    // nearest double does.
    add([=](size_t i) {
      const uint64_t low = Word(column.low[i]);
      return Word(column.high[i]) + ((Word(column.high[i]) >> 52 & 0x7FF) >= 1023 + 53 ? low : 0);
    });
  }
}

bool JoinRepeatsRows(const CofactorMatrix& matrix, bool has_label) {
  const auto columns = std::span(matrix.columns).first(has_label ? 1 : matrix.columns.size());
  return std::ranges::all_of(columns, [](const Column& column) { return column.repeats > 0; });
}

}  // namespace

bool AreLumpy(const Groups& groups, bool has_label) {
  std::vector<double> sizes;
  double rows = 0;
  double terms = 0;
  bool repeats = false;
  groups.ForEach([&](const Group& group) {
    const CofactorMatrix& matrix = group.cofactors;
    repeats |= JoinRepeatsRows(matrix, has_label);
    sizes.resize(std::max(sizes.size(), matrix.folds.size()));
    for (size_t f = 0; f < matrix.folds.size(); ++f)
      sizes[f] += static_cast<double>(matrix.folds[f].rows);
    rows += static_cast<double>(matrix.rows.used);
    terms += static_cast<double>(matrix.sums.size());
  });
  if (repeats || rows == 0 || sizes.size() < 2) return false;

  // Where each row stands m times, chi-squared is about m times its degrees of freedom.
  const double even = rows / static_cast<double>(sizes.size());
  const auto degrees = static_cast<double>(sizes.size() - 1);
  double chi_squared = 0;
  for (const double size : sizes) chi_squared += (size - even) * (size - even) / even;
  const double beyond_chance = degrees + 4 * std::sqrt(2 * degrees) + 15;
  constexpr double kEnoughKindsPerTerm = 1000;
  return chi_squared > beyond_chance && rows * degrees / chi_squared < kEnoughKindsPerTerm * terms;
}

std::span<const uint32_t> FoldChooser::Choose(std::span<const ValueColumn> columns, size_t rows) {
  sums_.assign(rows, 0);
  chosen_.resize(rows);
  for (const ValueColumn& column : columns) AddColumn(column, sums_);
  Vectorized(
      [rows, sums = sums_.data(), chosen = chosen_.data(), folds = static_cast<uint32_t>(folds_)] {
        for (size_t i = 0; i < rows; ++i)
          chosen[i] = (Mix(Mix(sums[i]) + (sums[i] >> 32)) >> 8) * folds >> 24;
      });
  const double* numbers = columns.size() == 1 ? columns[0].high : nullptr;
  for (size_t i = 0; numbers != nullptr && i < rows; ++i) {
    const double number = numbers[i];
    if (number >= 0 && number <= static_cast<double>(folds_) && number == std::floor(number))
      chosen_[i] = static_cast<size_t>(number) % folds_;
  }
  return chosen_;
}

}  // namespace ufl
