#pragma once

// The roles that called ufl_qa.learn(), whose new tables are marked. They are kept in the store by
// oid: a table would be published, and a name would not follow its role. Everything here throws.

#include <vector>

#include "pg/backend/server.h"

namespace ufl::pg {

// Roles that were dropped may be among them.
[[nodiscard]] std::vector<Oid> Learners();

void AddLearner(Oid role);

// Those whose rights `role` has, and those that were dropped.
[[nodiscard]] std::vector<Oid> LearnersRemovableBy(Oid role);
// The caller holds LockJoinSections for it, or two would delete one row.
void RemoveLearner(Oid learner);

}  // namespace ufl::pg
