#pragma once

// A model before it is stored.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/cells.h"
#include "core/estimate/mixture_fit.h"
#include "core/estimate/specimens_fit.h"
#include "core/estimate/stack.h"

namespace ufl::estimate {

struct Draft {
  // The sample is the first so many of the training rows.
  [[nodiscard]] Vector<uint8_t> Serialize(size_t sample_rows) const;
  // The largest sample, up to `wanted` rows, that keeps it within the budget; 0 if there is none.
  [[nodiscard]] size_t AffordableRows(size_t budget, size_t wanted) const;

  const CodedTable* table;
  std::span<const uint32_t> row_order;  // From SortByItems.
  double table_rows;
  uint32_t independent_draws;
  FittedMixture mixture;
  std::vector<uint8_t> tree;
  std::vector<uint8_t> itemsets;
  Weights weights;
  std::vector<CodedSpecimens> specimens;
};

}  // namespace ufl::estimate
