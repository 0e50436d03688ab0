#pragma once

#include "pg/backend/server.h"

namespace ufl::pg {

// A copy of a rewritten query in which a view is a name again, unless its definition would show
// the caller just the same. It would not if the view is a barrier, lends its owner's rights, or has
// its owner's row security or user mappings beneath it. The result can be split and printed, but
// not planned. This throws, and never longjmps.
[[nodiscard]] Query* WithGuardingViews(const Query* rewritten);

}  // namespace ufl::pg
