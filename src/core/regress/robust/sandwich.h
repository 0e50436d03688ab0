#pragma once

#include <optional>

#include "core/regress/design.h"
#include "core/regress/robust/scores.h"

namespace ufl {

// Reads the join again, and returns the application's model with the standard errors of R's
// sandwich::vcovHC(type = "HC1"), or of vcovCL if there is a cluster. The model must be the
// least-squares fit of this design to this join's matrix.
[[nodiscard]] Model WithRobustErrors(const CofactorMatrix& matrix, const Design& design,
                                     JoinWalk& walk, const Application& application,
                                     std::optional<size_t> cluster);

}  // namespace ufl
