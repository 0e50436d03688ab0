#pragma once

#include "pg/query/row_sample.h"

namespace ufl::pg {

// Draws with the wrapper's own sampler, as ANALYZE does, and so through the owner's user mapping.
// A wrapper without one is an error. Throws.
[[nodiscard]] RowSample SampleForeignRows(Relation table, const SampleDesign& design);

}  // namespace ufl::pg
