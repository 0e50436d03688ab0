#pragma once

// Which rows a table's synopsis keeps. It favours those that weigh much in joins and those in thin
// bins or with rare values, and each row's weight undoes that.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/joins/domain.h"

namespace ufl::estimate {

struct WeightedRows {
  // Among the rows that were read, in order.
  std::vector<uint32_t> rows;
  // How many rows of the table each stands for.
  std::vector<float> weights;
};

// About `wanted` rows, of those that were read. The same keys give the same rows.
[[nodiscard]] WeightedRows DrawRows(std::span<const BinnedKey> keys, const KeyRows& table,
                                    size_t wanted);

// The places in the sample of the rows whose unique key has far more partners than most, the
// heaviest first. A filter on a name or an address must tell them from the rows that sort nearby.
[[nodiscard]] std::vector<uint32_t> RowsOfHeavyKeys(std::span<const BinnedKey> keys,
                                                    const WeightedRows& sample);

}  // namespace ufl::estimate
