#pragma once

#include <new>

#include "pg/backend/boundary.h"

namespace ufl::pg {

// Runs `body` in a subtransaction, and returns the message with which it failed, if it did. Only a
// cancel or the like throws.
inline std::optional<std::string> FailureOf(FunctionRef<void()> body) {
  try {
    InSubtransaction(body);
    return std::nullopt;
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
    return error.what();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

// Whether it succeeded.
inline bool Attempt(FunctionRef<void()> body) { return !FailureOf(body); }

// Runs a `body` that only reads, and gives back the locks that it took.
inline void WithoutKeepingLocks(FunctionRef<void()> body) {
  struct Done : std::exception {};
  try {
    InSubtransaction([&] {
      body();
      throw Done();
    });
  } catch (const Done&) {
  }
}

}  // namespace ufl::pg
