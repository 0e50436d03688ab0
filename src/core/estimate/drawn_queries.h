#pragma once

#include <vector>

#include "core/estimate/cells.h"
#include "core/estimate/predicate.h"

namespace ufl::estimate {

// The training rows as a scale model of the table. The first `seen_rows` stand for the part that
// was read, which is `seen_weight` of the table, and the others for the part that was not.
struct Split {
  size_t seen_rows;
  double seen_weight;
};

// Filters on several columns, such as people write: equalities and ranges, most of them around
// one real row, and some that mix rows and may match none. On binary data most are the paper's.
// The same rows give the same filters.
[[nodiscard]] std::vector<Predicate> DrawQueries(const CodedTable& table, const Split& split,
                                                 size_t count);

}  // namespace ufl::estimate
