#pragma once

// PostgreSQL multiplies the selectivities under a BitmapAnd and adds those under a BitmapOr, where
// no hook reaches. So the bitmaps are chosen again, with the model's share for each combination.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Whether it has learned index costs, and clauses for more than one bitmap. May longjmp.
[[nodiscard]] bool MayCombineBitmaps(RelOptInfo* rel);

// In place of create_index_paths, for such a relation, which has no paths yet. Throws.
void CreateCombinedIndexPaths(PlannerInfo* root, RelOptInfo* rel);

}  // namespace ufl::pg
