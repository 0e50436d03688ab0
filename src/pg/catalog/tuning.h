#pragma once

// A table's tuned weights. They are stored apart from its model, and outlast it. Everything here
// throws.

#include "core/estimate/workloads.h"
#include "pg/catalog/access.h"

namespace ufl::pg {

// The part of a table's budget that learning leaves for them.
[[nodiscard]] size_t RoomForWorkloads(size_t budget);

[[nodiscard]] estimate::Workloads ReadWorkloads(Oid table);
[[nodiscard]] size_t WorkloadBytes(Oid table);
// False, with nothing stored, if they have grown past their room. The caller has held kLearningLock
// since reading them.
[[nodiscard]] bool StoreWorkloads(Oid table, const estimate::Workloads& workloads);

}  // namespace ufl::pg
