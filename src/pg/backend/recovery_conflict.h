#pragma once

#include "core/base/function_ref.h"

namespace ufl::pg {

// On a standby, a conflict with recovery cancels a statement, but ends the whole session if a
// subtransaction is open. `body` opens one, and rolls it back if it throws. A conflict meanwhile
// cancels it, and reaches the server only then. One over a buffer's pin is not announced, and
// cannot be held back. Throws.
void DeferRecoveryConflicts(FunctionRef<void()> body);

}  // namespace ufl::pg
