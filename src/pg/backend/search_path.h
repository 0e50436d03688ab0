#pragma once

#include "pg/backend/server.h"

extern "C" {
#include <utils/guc.h>
}

namespace ufl::pg {

// Only built-in names are found until AtEOXact_GUC gets the result, or a rollback. May longjmp.
inline int UseBuiltInSearchPath() {
  const int nesting = NewGUCNestLevel();
  set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
                    GUC_ACTION_SAVE, true, 0, false);
  return nesting;
}

}  // namespace ufl::pg
