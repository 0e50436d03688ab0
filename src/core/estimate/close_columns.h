#pragma once

// Two columns can lie closer to each other than a cell is wide, as the ends of a short period or of
// a block of addresses do. Cells then cannot tell how many rows have `low <= x AND high >= x`. The
// specimens know the gaps between the two, and for a given gap both conditions are on one column.

#include <optional>
#include <string_view>

#include "core/estimate/model.h"

namespace ufl::estimate {

// The host's numbers for the values of the table's columns.
struct Scales {
  FunctionRef<bool(size_t, size_t)> are_alike;
  FunctionRef<double(size_t column, std::string_view value)> number_of;
};

// What the stack's estimate is to be multiplied by; 1 unless `rows` bounds two such columns.
[[nodiscard]] double CloseColumnsFactor(const Model& model, const Predicate& rows,
                                        const Scales& scales);

}  // namespace ufl::estimate
