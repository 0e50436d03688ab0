#pragma once

// Why rows cannot be summed, in the same words whichever way they are summed.

#include <cstddef>
#include <string>

#include "core/base/error.h"
#include "core/regress/cofactor_matrix.h"

namespace ufl {

[[nodiscard]] Error InfiniteValue(const std::string& column);
[[nodiscard]] Error NegativeWeight(const std::string& column);
[[nodiscard]] Error TooManyNumericTerms(size_t max_terms);
// Blames a sparse feature.
[[nodiscard]] Error TooManyLevels(const CofactorMatrix& shape, size_t feature, size_t max_terms);

}  // namespace ufl
