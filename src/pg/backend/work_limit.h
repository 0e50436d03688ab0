#pragma once

#include <ctime>

#include "core/base/function_ref.h"

namespace ufl::pg {

// Runs `body` in a subtransaction, and stops it once it has had the processor for `most`, even in
// the midst of a function of the server's. False if it was stopped or failed. Inside another, only
// the outer limit holds. Only a cancel or the like throws.
[[nodiscard]] bool AttemptWithin(clock_t most, FunctionRef<void()> body);

}  // namespace ufl::pg
