#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/joins/key_rows.h"

namespace ufl::estimate {

// One key of one table, under the bins of its domain.
struct BinnedKey {
  // These three have an entry for each bin. The rows are the whole table's.
  std::vector<float> rows;
  // The keys that the bin has in this table, and in any.
  std::vector<float> present;
  std::vector<float> keys;
  // One more than the rows that a key of the bin has in the domain's other columns.
  std::vector<float> partners;
  // For each row that was read.
  Vector<uint16_t> bins;
  bool unique = false;
};

// In step with the columns. `most_bins` is between 4 and 65,536.
[[nodiscard]] std::vector<BinnedKey> BinDomain(std::span<const KeyOfTable> columns,
                                               size_t most_bins);

}  // namespace ufl::estimate
