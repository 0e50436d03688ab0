#pragma once

#include "core/regress/cofactor_spec.h"
#include "core/regress/groups.h"
#include "pg/query/cofactors/request.h"
#include "pg/query/statement.h"

namespace ufl::pg {

// Runs the source's cofactor query under the active snapshot, and makes matrices of its rows.
// The groups come in the order of their keys. This throws, and never longjmps.
[[nodiscard]] Groups SumInSql(const Statement& statement, const CofactorRequest& request);

}  // namespace ufl::pg
