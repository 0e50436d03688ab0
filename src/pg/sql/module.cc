#include "pg/catalog/model_cache.h"

#include "pg/backend/boundary.h"
#include "pg/backend/settings.h"
#include "pg/backend/shortage.h"
#include "pg/backend/values.h"
#include "pg/planner/hooks.h"
#include "pg/planner/observer.h"
#include "version_generated.h"

extern "C" {
PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
PGDLLEXPORT void _PG_init() {
  ufl::pg::PrepareToThrow();
  ufl::pg::DefineSettings();
  ufl::pg::InstallPollHook();
  ufl::pg::WatchInvalidations();
  ufl::pg::InstallPlannerHooks();
  ufl::pg::InstallObserver();
}
}

UFL_SQL_FUNCTION(ufl_qa_version) { return ufl::pg::TextDatum(UFL_VERSION); }
