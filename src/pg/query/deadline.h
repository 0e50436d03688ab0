#pragma once

#include <optional>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace ufl::pg {

// Runs `body`, and returns false if a deadline stopped it; its work is then rolled back. Every
// other cancel goes on to the client. Throws.
[[nodiscard]] bool FinishBy(std::optional<TimestampTz> deadline, FunctionRef<void()> body);

}  // namespace ufl::pg
