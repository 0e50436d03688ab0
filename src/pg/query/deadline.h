#pragma once

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace ufl::pg {

// Runs `body` in a subtransaction, and returns false if the deadline stopped it. Every other
// cancel goes on to the client. Throws.
[[nodiscard]] bool FinishBy(TimestampTz deadline, FunctionRef<void()> body);

}  // namespace ufl::pg
