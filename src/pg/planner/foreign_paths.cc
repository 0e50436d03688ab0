#include "pg/planner/foreign_paths.h"

#include <algorithm>
#include <utility>

#include "pg/backend/lists.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <commands/defrem.h>
#include <foreign/fdwapi.h>
#include <foreign/foreign.h>
}

namespace ufl::pg {
namespace {

Oid TableOf(const PlannerInfo* root, const RelOptInfo* rel) {
  return root->simple_rte_array[rel->relid]->relid;
}

}  // namespace

bool TakesLearnedRows(PlannerInfo* root, const RelOptInfo* foreign) {
  if (!IsShard(foreign->serverid)) return false;
  bool asks_shard = false;
  // The table's options come last, and override the server's.
  for (auto* option :
       Each<DefElem>(list_concat_copy(GetForeignServer(foreign->serverid)->options,
                                      GetForeignTable(TableOf(root, foreign))->options))) {
    if (strcmp(option->defname, "use_remote_estimate") == 0) asks_shard = defGetBoolean(option);
  }
  return !asks_shard;
}

// Meanwhile the first clause has the whole share, and the others pass for ones that filter nothing.
void ResizeForeignTable(PlannerInfo* root, RelOptInfo* foreign) {
  const double rows = foreign->rows;
  List* originals = NIL;
  for (RestrictInfo* clause : Each<RestrictInfo>(foreign->baserestrictinfo)) {
    originals = lappend(originals, New(*clause));
    if (list_length(originals) > 1) {
      clause->pseudoconstant = true;
    } else {
      clause->norm_selec = std::min(rows / foreign->tuples, 1.0);
    }
  }
  foreign->fdwroutine->GetForeignRelSize(root, foreign, TableOf(root, foreign));
  for (int i = 0; i < list_length(originals); ++i)
    *Nth<RestrictInfo>(foreign->baserestrictinfo, i) = *Nth<RestrictInfo>(originals, i);
  foreign->rows = rows;
}

void RebuildForeignPaths(PlannerInfo* root, RelOptInfo* foreign) {
  for (Path* path : Each<Path>(std::exchange(foreign->pathlist, NIL))) {
    if (IsA(path, CustomPath)) foreign->pathlist = lappend(foreign->pathlist, path);
  }
  foreign->fdwroutine->GetForeignPaths(root, foreign, TableOf(root, foreign));
}

}  // namespace ufl::pg
