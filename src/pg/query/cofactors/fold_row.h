#pragma once

#include "pg/query/cofactors/request.h"

namespace ufl::pg {

// Without fold_by, a fold is chosen by the row of one input: the label's, or else the largest. All
// of its columns count, even unused ones, or rows that merely look alike would share a fold.
//
// Returns the query with those columns as further outputs, and names them in `options.fold_row`.
// This throws, and never longjmps.
[[nodiscard]] Query* WithFoldRow(const Query* query, CofactorOptions& options);

}  // namespace ufl::pg
