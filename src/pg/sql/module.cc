#include "pg/backend/boundary.h"
#include "pg/backend/settings.h"

extern "C" {
PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
PGDLLEXPORT void _PG_init() {
  ufl::pg::DefineSettings();
  ufl::pg::InstallPollHook();
}
}
