#pragma once

#include "pg/backend/server.h"

namespace ufl::pg {

// Whether the caller could read all that an input's query reads, without a view's owner lending
// rights. If not, its rows must stay here: they may hold keys, unrounded values and unmatched rows
// that the view hides, and the caller may be able to see what a shard receives. May longjmp.
[[nodiscard]] bool CallerCouldRead(Query* query);

}  // namespace ufl::pg
