#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// The rows of a scan or a join, or a negative number. It neither throws nor longjmps.
using KnownRows = double (*)(const PlannerInfo* root, Relids relations);

// The benchmark loads a library of its own that sets this, to plan with true counts. Nothing that
// is installed does. May longjmp.
inline KnownRows& KnownRowsHook() {
  static void** const place = find_rendezvous_variable("ufl_qa.known_rows");
  return *reinterpret_cast<KnownRows*>(place);
}

}  // namespace ufl::pg
