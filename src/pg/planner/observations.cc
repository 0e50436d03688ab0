#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pg/catalog/model_cache.h"

#include "pg/backend/attempt.h"
#include "pg/catalog/store.h"
#include "pg/catalog/tuning.h"
#include "pg/planner/observations.h"

extern "C" {
#include <access/xact.h>
#include <storage/lmgr.h>
#include <utils/guc.h>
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
  if (!TryLockStore()) return;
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

// May longjmp.
void CommitWithoutWaiting() {
  set_config_option("synchronous_commit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
                    0, false);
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
  const auto has_written = [] { return TransactionIdIsValid(GetTopTransactionIdIfAny()); };
  const bool only_read = !has_written();
  // A subtransaction cannot write while its parent's changes to the catalogs are pending.
  Call([] { CommandCounterIncrement(); });
  for (auto& entry : batches) {
    Batch& batch = entry.second;
    const auto store = [&] { Store(entry.first.first, entry.first.second, batch); };
    if (batch.examples.size() >= batch.due && !Attempt([&] { UnderLatestSnapshot(store); }))
      batch.examples.clear();
    batch.committed = batch.examples.size();
  }
  // Weights are not worth a reader's wait for the disk, or for a standby that may be down.
  if (only_read && has_written()) Call([] { CommitWithoutWaiting(); });
  has_news = false;
}

void DropUncommittedObservations() noexcept {
  if (!std::exchange(has_news, false)) return;
  for (auto& [key, batch] : batches) {
    batch.examples.resize(std::min(batch.committed, batch.examples.size()));
  }
}

}  // namespace ufl::pg
