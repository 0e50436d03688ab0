#pragma once

// The roles that called ufl_qa.learn(), whose new tables are marked. They are kept in the store by
// oid: a table would be published, and a name would not follow its role. Everything here throws.

#include <vector>

#include "pg/backend/server.h"

namespace ufl::pg {

// Roles that were dropped may be among them.
[[nodiscard]] std::vector<Oid> Learners();

void AddLearner(Oid role);

// Removes those whose rights `role` has, and those that were dropped.
void RemoveLearners(Oid role);

}  // namespace ufl::pg
