#pragma once

// What this backend's scans have found and not yet stored. Everything here throws.

#include "core/estimate/stack_fit.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// For ufl_qa.workload. `squared` tells for which loss the members were asked.
void AddObservation(Oid table, bool squared, const estimate::Example& example);
// As a transaction that may write is about to commit. It never waits for a table or a standby.
void StoreObservations();
// What a transaction that rolled back has counted may never have been in the table.
void DropUncommittedObservations() noexcept;

}  // namespace ufl::pg
