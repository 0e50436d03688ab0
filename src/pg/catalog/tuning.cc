#include "pg/catalog/tuning.h"

#include <algorithm>

#include "pg/catalog/learning.h"
#include "pg/catalog/store.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace ufl::pg {

// A workload takes from 0.3 to 1.6 kB.
size_t RoomForWorkloads(size_t budget) { return std::min(budget / 10, 1600 + budget / 128); }

estimate::Workloads ReadWorkloads(Oid table) {
  const std::optional<StoredSection> section = ReadSection(table, Section::kWorkloads);
  return section ? estimate::ReadWorkloads(section->bytes) : estimate::Workloads();
}

size_t WorkloadBytes(Oid table) {
  return ReadSection(table, Section::kWorkloads).value_or(StoredSection()).bytes.size();
}

bool StoreWorkloads(Oid table, const estimate::Workloads& workloads) {
  const std::vector<uint8_t> bytes = estimate::WriteWorkloads(workloads);
  const OpenRelation relation(table, NoLock);
  if (bytes.size() > std::max(RoomForWorkloads(BudgetOf(relation.get())), WorkloadBytes(table))) {
    return false;
  }
  ReplaceSection(table, Section::kWorkloads, GetCurrentTimestamp(), bytes);
  return true;
}

}  // namespace ufl::pg
