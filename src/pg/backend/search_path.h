#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <catalog/namespace.h>
}

namespace ufl::pg {

// Runs `body` with no schema in the search path, not even pg_catalog, so that whatever the server
// prints is qualified. May longjmp; the rollback then restores the path.
template <class Body>
auto WithoutSearchPath(const Body& body) {
  OverrideSearchPath nothing{};
  PushOverrideSearchPath(&nothing);
  const auto result = body();
  PopOverrideSearchPath();
  return result;
}

}  // namespace ufl::pg
