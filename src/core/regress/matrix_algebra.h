#pragma once

// Adding rows to a matrix, and taking rows away. Columns match by name and levels by value.

#include <cstddef>

#include "core/regress/cofactor_matrix.h"

namespace ufl {

enum class Sign : bool { kPlus, kMinus };

[[nodiscard]] RowTally CombineRows(RowTally a, Sign sign, const RowTally& b);

// The result has the columns of `a`, in their order. A level whose rows are all gone goes too.
// Other columns, features, weights or folds are an error, and so is taking away what isn't there.
[[nodiscard]] CofactorMatrix Combine(const CofactorMatrix& a, Sign sign, const CofactorMatrix& b,
                                     LevelOrder order, size_t max_terms);

}  // namespace ufl
