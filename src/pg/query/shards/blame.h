#pragma once

// postgres_fdw's errors rarely say which server they are about. This adds its name.

#include <string>

#include "pg/backend/boundary.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace ufl::pg {

// Whether postgres_fdw is its wrapper. These two may longjmp.
[[nodiscard]] bool IsShard(Oid server);
[[nodiscard]] bool IsShardScan(const ::Plan* plan);

// Follows the scans of postgres_fdw in a plan that has started, and returns them. May longjmp.
[[nodiscard]] List* WatchShards(PlanState* running);

// Names the shard that was being talked to or, after a cancel, those that have yet to answer. Call
// it before the rollback.
void BlameShards(const ServerError& error, const List* watched);
void BlameShard(const ServerError& error, const std::string& name);

}  // namespace ufl::pg
