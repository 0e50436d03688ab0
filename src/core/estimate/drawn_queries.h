#pragma once

#include <span>
#include <vector>

#include "core/estimate/cells.h"
#include "core/estimate/predicate.h"

namespace ufl::estimate {

// Filters on several columns, such as people write: equalities and ranges, most of them around
// one real row, and some that mix rows and may match none. The same rows give the same filters.
[[nodiscard]] std::vector<Conjunction> DrawQueries(std::span<const CodedColumn> columns,
                                                   size_t count);

}  // namespace ufl::estimate
