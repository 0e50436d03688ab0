#pragma once

// When the synopses for joins are built, and under which locks. A table's own learning comes after
// this, and leaves room for its synopsis. Everything here throws.

#include <span>
#include <vector>

#include "pg/catalog/access.h"
#include "pg/catalog/store.h"

namespace ufl::pg {

// Finds the joins of these tables, and builds the synopses of all that are linked to them. It takes
// a reader's lock on those; if one is busy, it waits half a second at most, and then leaves them as
// they are. A failure is a warning. Returns the tables and partitions whose synopses it built.
[[nodiscard]] std::vector<Oid> RefreshJoins(std::span<const Oid> tables, Wait wait);

// For a command that may be one of many in its transaction: the same, or else it erases these
// tables' synopses and leaves them for the commit.
[[nodiscard]] std::vector<Oid> RefreshJoinsByCommit(std::span<const Oid> tables);

// For ANALYZE: by the commit too, without waiting, and only if this table or a partner has changed
// much. The old synopses serve meanwhile.
[[nodiscard]] std::vector<Oid> RefreshJoinsIfChanged(Relation table);

// Learns again those that exceed their budget beside a new synopsis. One that is busy shrinks at
// its own next ANALYZE.
void ShrinkToBudgets(std::span<const Oid> tables);

}  // namespace ufl::pg
