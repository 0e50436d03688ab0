#pragma once

// What one table tells a neighbour in the join tree: for each bin of the key between them, the rows
// that the table and all tables behind it join to.

#include <span>
#include <vector>

#include "core/estimate/joins/selection.h"

namespace ufl::estimate {

// A number for each bin of one key.
using PerBin = std::vector<double>;

// What a row is multiplied by for the tables behind one of its keys.
struct Factor {
  Factor(const Synopsis& synopsis, size_t key, PerBin values);

  // Whether it is the same for every row, as for a foreign key to a table without a filter.
  [[nodiscard]] bool IsFlat() const;

  size_t key;
  PerBin values;
  // Over the table's rows.
  double mean = 0;
  double mean_square = 0;
  // The part of the mean that comes from bins without a sampled row.
  double unsampled = 0;
};

struct Message {
  PerBin rows;
  // The variance among the rows of one bin, over the square of the mean of all.
  double spread = 0;
};

// Filters the sample, multiplies in the factors, which are for other keys, and sums by bin. A bin's
// mean is then shrunk towards that of its neighbours, as far as the bins prove to be alike.
[[nodiscard]] Message Pass(const Selection& table, size_t key,
                           std::span<const Factor* const> factors);

// The variance that sampling the table gives to the rows of a join, as a part of their square.
// There is a factor for each key by which it joins, and the first is for the key of Pass.
[[nodiscard]] double RelativeVariance(const Selection& table,
                                      std::span<const Factor* const> factors);

}  // namespace ufl::estimate
