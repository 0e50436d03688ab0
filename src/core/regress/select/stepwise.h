#pragma once

#include <cstdint>
#include <vector>

#include "core/regress/design.h"
#include "core/regress/model.h"
#include "core/regress/select/search_space.h"

namespace ufl {

enum class Selection : uint8_t { kNone, kForward, kBackward, kBoth };

// Searches as R's step() does, and marks the design's features that it leaves out. A feature moves
// whole; an interaction enters only after its main effects, and leaves before them. A backward
// search starts from all features, and the others from none. The matrix must have rows.
[[nodiscard]] std::vector<Step> SelectStepwise(const CofactorMatrix& matrix, Selection selection,
                                               Criterion criterion, Design& design);

}  // namespace ufl
