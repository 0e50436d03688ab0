#pragma once

// Turns any test of one column's values into sets of its cells, which every member understands.

#include <optional>

#include "core/estimate/model.h"

namespace ufl::estimate {

struct CellVerdicts {
  ValueSet when_true;
  ValueSet when_false;
};

// `judge` gives nothing for SQL's unknown. A cell of several values goes as its largest does, so
// the result is nothing unless the test seems to follow the values' order. It is also nothing if
// the sets are too ragged to be quick.
[[nodiscard]] std::optional<CellVerdicts> JudgeCells(
    const Model& model, size_t column,
    FunctionRef<std::optional<bool>(const SpecimenValue&)> judge);

}  // namespace ufl::estimate
