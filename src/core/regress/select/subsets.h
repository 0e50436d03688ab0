#pragma once

#include <cstddef>
#include <vector>

#include "core/regress/design.h"
#include "core/regress/select/search_space.h"

namespace ufl {

// At worst, the time doubles with each one.
constexpr size_t kMostMaybeFeatures = 30;

// Raises an error beyond kMostMaybeFeatures.
void CheckMaybeCount(size_t count);

// The `top` best designs that hold the `sure` features of this one and any of its others, best
// first. A subset is passed over if one of its maybe features adds nothing to the rest, or if it
// leaves no degree of freedom.
//
// The search is exact. It eliminates one feature at a time from the products, so that subsets
// share their work, and skips a branch that would lose even if all its features came free
// (Furnival and Wilson, 1974).
[[nodiscard]] std::vector<Design> BestSubsets(const CofactorMatrix& matrix, const Design& design,
                                              std::span<const size_t> sure, Criterion criterion,
                                              size_t top);

}  // namespace ufl
