#pragma once

// A build of synopses takes all linked tables, so one for each table of many would take quadratic
// time. A transaction gets a few at once, and one more for the rest as it commits. This throws.

#include <span>

#include "pg/catalog/store.h"

namespace ufl::pg {

// Whether the joins of these tables are left for the commit. If not, the caller builds them now.
[[nodiscard]] bool LeaveJoinsForCommit(std::span<const Oid> tables, Wait wait);

}  // namespace ufl::pg
