#pragma once

#include "pg/catalog/access.h"

namespace ufl::pg {

// A model gives shares of the rows that the planner believes a table to have. If it believes wrong,
// as after a load, this records the size that learning has just found, as ANALYZE would. The
// caller holds kLearningLock. Throws.
void RecordLearnedSize(Relation table);

}  // namespace ufl::pg
