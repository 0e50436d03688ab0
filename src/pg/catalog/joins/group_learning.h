#pragma once

// Builds the synopses of tables that are linked to each other, all at once, since the bins of a
// domain depend on each of its tables. Everything here throws.

#include <span>
#include <vector>

#include "pg/catalog/joins/links.h"

#include "pg/catalog/access.h"

namespace ufl::pg {

struct GroupTable {
  Oid id;
  std::vector<Oid> parts;
  uint64_t settled_at;
};

// The caller has locked the tables, their parts and their sections for joins, and has set a
// snapshot. The links are between these tables.
void LearnGroup(std::span<const GroupTable> tables, std::vector<Link> links);

// A hash of what a table itself says of its joins.
[[nodiscard]] uint64_t DefinitionOf(Relation table);

}  // namespace ufl::pg
