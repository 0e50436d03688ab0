#pragma once

#include <string>
#include <vector>

#include "pg/catalog/joins/links.h"

namespace ufl::pg {

// The equi-joins between tables in a statement, which is planned and never run. All the equalities
// between two tables make one key. A statement that has no plan has none. Throws.
[[nodiscard]] std::vector<Link> LinksInQuery(const std::string& text);

}  // namespace ufl::pg
