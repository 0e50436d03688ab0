#include "pg/query/scan/page_feed.h"

#include <algorithm>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/progress.h"
#include "pg/backend/versions.h"
#include "pg/query/scan/page_reader.h"

extern "C" {
#include <access/parallel.h>
#include <access/table.h>
#include <access/tableam.h>
#include <catalog/pg_proc.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <utils/rel.h>
}

namespace ufl::pg {
namespace {

// Long enough for the kernel's read-ahead, and short enough that processes finish together.
constexpr BlockNumber kClaimedBlocks = 256;
// The leader waits for a worker's exit, which unmaps each buffer that it has read. So a worker
// leaves the leader enough pages to fill that time.
constexpr uint64 kReadsPerUnmapping = 8;

// The two functions below may longjmp.

bool IsPlainScan(const SeqScan* scan, const PlannedStmt* statement) {
  const Plan& plan = scan->scan.plan;
  const auto is_column = [](TargetEntry* output) { return IsA(output->expr, Var); };
  if (plan.parallel_aware || !std::ranges::all_of(Each<TargetEntry>(plan.targetlist), is_column) ||
      !PageReader::CanEvaluate(plan.targetlist) || !PageReader::CanEvaluate(plan.qual)) {
    return false;
  }
  Relation table =
      table_open(rt_fetch(scan->scan.scanrelid, statement->rtable)->relid, AccessShareLock);
  // The executor words the error for a materialized view that is not populated.
  const bool readable =
      table->rd_tableam == GetHeapamTableAmRoutine() && RelationIsScannable(table);
  table_close(table, NoLock);
  return readable;
}

bool CollectScans(Plan* plan, const PlannedStmt* statement, List** scans) {
  if (IsA(plan, SeqScan)) {
    *scans = lappend(*scans, plan);
    return IsPlainScan(As<SeqScan>(plan), statement);
  }
  // Partitions that are pruned only at run time are better left to the executor.
  return IsA(plan, Append) && !PrunesWhileRunning(As<Append>(plan)) &&
         std::ranges::all_of(Each<Plan>(As<Append>(plan)->appendplans),
                             [&](Plan* child) { return CollectScans(child, statement, scans); });
}

}  // namespace

std::unique_ptr<PageFeed> PageFeed::For(const PlannedStmt* plan) {
  List* scans = NIL;
  if (!Call([&] { return CollectScans(plan->planTree, plan, &scans); })) return nullptr;
  auto feed = std::make_unique<PageFeed>();
  for (const auto* scan : Each<SeqScan>(scans)) {
    feed->tables_.push_back({rt_fetch(scan->scan.scanrelid, plan->rtable)->relid, scan});
  }
  return feed;
}

bool PageFeed::AllowsWorkers() const {
  // A user's function that is marked PARALLEL SAFE can bring a fit into one, which may start none.
  if (IsParallelWorker()) return false;
  return Call([&] {
    return std::ranges::all_of(tables_, [](const Table& table) {
      return get_rel_persistence(table.relation) != RELPERSISTENCE_TEMP &&
             max_parallel_hazard(As<Query>(table.scan->scan.plan.qual)) == PROPARALLEL_SAFE;
    });
  });
}

void PageFeed::Share(pg_atomic_uint64* next_blocks) {
  next_blocks_ = next_blocks;
  has_claimed_ = false;
  for (Table& table : tables_) table.claimed.clear();
}

void PageFeed::Scan(FunctionRef<void(const DatumBatch&)> consume) {
  for (size_t position = 0; position < tables_.size(); ++position) ScanTable(position, consume);
  has_claimed_ = true;
}

void PageFeed::ScanTable(size_t position, FunctionRef<void(const DatumBatch&)> consume) {
  const ScratchContext scratch;
  Table& table = tables_[position];
  PageReader* reader = Call([&] { return New(PageReader(table.relation, table.scan->scan.plan)); });
  const BlockNumber blocks = reader->blocks();
  const auto read = [&](BlockNumber first, uint64 count) {
    const auto end = static_cast<BlockNumber>(std::min<uint64>(first + count, blocks));
    for (BlockNumber next = first; next < end;) {
      const DatumBatch batch = Call([&] { return reader->Read(&next, end); });
      if (batch.size > 0) consume(batch);
      Progress::AtBlock(table.relation, next, blocks);
    }
  };

  if (next_blocks_ == nullptr) {
    read(0, blocks);
  } else if (has_claimed_) {
    for (const BlockNumber first : table.claimed) read(first, kClaimedBlocks);
  } else {
    // Processes may see the table at different lengths, but each sees all that the snapshot does.
    for (uint64 first = 0;
         (first = pg_atomic_fetch_add_u64(&next_blocks_[position], kClaimedBlocks)) < blocks;) {
      read(table.claimed.emplace_back(first), kClaimedBlocks);
      const uint64 left = blocks - first;
      if (IsParallelWorker() && left * kReadsPerUnmapping < table.claimed.size() * kClaimedBlocks)
        break;
    }
  }
  Call([&] { reader->Close(); });
}

}  // namespace ufl::pg
