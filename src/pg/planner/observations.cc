#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pg/catalog/model_cache.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/tuning.h"
#include "pg/planner/observations.h"

extern "C" {
#include <storage/lmgr.h>
}

namespace ufl::pg {
namespace {

// Storing makes every backend load the model and plan its queries again. So it waits until the new
// observations are this part of those seen before.
constexpr double kNewsShare = 1.0 / 16;
constexpr size_t kMostWaiting = 1000;

struct Batch {
  bool squared = false;
  std::vector<estimate::Example> examples;
  size_t committed = 0;
  size_t due = 1;
};

// By table and workload.
std::map<std::pair<Oid, std::string>, Batch> batches;
bool has_news = false;

void Store(Oid table, const std::string& name, Batch& batch) {
  const ScratchContext scratch;
  if (!Call([&] { return ConditionalLockRelationOid(table, kLearningLock); })) return;
  const std::vector<estimate::Example> examples = std::exchange(batch.examples, {});
  const std::shared_ptr<const LearnedTable> learned = FindLearnedTable(table);
  if (!learned) return;
  estimate::Workloads workloads = ReadWorkloads(table);
  estimate::Workload& workload = workloads[name];
  if (workload.goal != estimate::Goal{.squared = batch.squared}) return;
  workload.Add(examples, learned->model().weights());
  const bool stored = StoreWorkloads(table, workloads);
  batch.due =
      stored ? std::clamp<size_t>(workload.Seen() * kNewsShare, 1, kMostWaiting) : kMostWaiting;
}

}  // namespace

void AddObservation(Oid table, bool squared, const estimate::Example& example) {
  Batch& batch = batches[{table, settings.workload}];
  if (batch.squared != squared) batch = {squared};
  if (batch.examples.size() < kMostWaiting) batch.examples.push_back(example);
  has_news = true;
}

void StoreObservations() {
  if (!has_news) return;
  for (auto& [key, batch] : batches) {
    if (batch.examples.size() >= batch.due) Store(key.first, key.second, batch);
    batch.committed = batch.examples.size();
  }
  has_news = false;
}

void DropUncommittedObservations() noexcept {
  if (!std::exchange(has_news, false)) return;
  for (auto& [key, batch] : batches) {
    batch.examples.resize(std::min(batch.committed, batch.examples.size()));
  }
}

}  // namespace ufl::pg
