#pragma once

#include <memory>

#include "pg/catalog/learned_table.h"

namespace ufl::pg {

// The usable model of a table that the caller has locked, or null. A backend keeps the most
// recently used within ufl_qa.cache_size, each until its table is next invalidated. Throws.
[[nodiscard]] std::shared_ptr<const LearnedTable> FindLearnedTable(
    Oid table, const WantedColumns& wanted = std::nullopt);

class JoinedTable;
// The same for its synopsis for joins.
[[nodiscard]] std::shared_ptr<const JoinedTable> FindJoinedTable(Oid table);

// Called once, as the library loads. May longjmp.
void WatchInvalidations();

}  // namespace ufl::pg
