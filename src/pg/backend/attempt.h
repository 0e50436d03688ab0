#pragma once

#include "pg/backend/boundary.h"

namespace ufl::pg {

// Runs `body` in a subtransaction, and returns whether it succeeded. Only a cancel or the like
// throws.
inline bool Attempt(FunctionRef<void()> body) {
  try {
    InSubtransaction(body);
    return true;
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
    return false;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace ufl::pg
