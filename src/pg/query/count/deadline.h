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

// Runs `body`, for which there is another way, and returns false if it failed and was rolled back.
// A cancel and a count that is out of range go on to the client.
bool Succeeds(FunctionRef<void()> body);

}  // namespace ufl::pg
