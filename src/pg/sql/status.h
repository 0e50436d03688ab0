#pragma once

#include "pg/backend/values.h"

extern "C" {
#include <utils/rel.h>
}

namespace ufl::pg {

// Adds the table's row of ufl_qa.status, if it has a marker and rows of its own. Throws.
void AddStatus(Relation table, ResultRows& result);

}  // namespace ufl::pg
