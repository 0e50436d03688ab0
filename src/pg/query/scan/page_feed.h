#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <nodes/plannodes.h>
#include <port/atomics.h>
#include <storage/block.h>
}

namespace ufl::pg {

// Does what a plan of nothing but sequential scans would do, a page at a time. The executor spends
// more on passing a row along than the engine does on using it.
class PageFeed final : public RowFeed {
 public:
  // Null unless the plan only scans heap tables, with plain filters, for plain columns.
  [[nodiscard]] static std::unique_ptr<PageFeed> For(const PlannedStmt* plan);

  void Scan(FunctionRef<void(const DatumBatch&)> consume) override;

  // From now on reads only its share of the pages: it claims them from a counter for each table,
  // which other processes claim from too. Later scans read the same share. Null ends the sharing.
  void Share(pg_atomic_uint64* next_blocks);

  [[nodiscard]] size_t table_count() const { return tables_.size(); }
  // Whether a parallel worker could read these tables.
  [[nodiscard]] bool AllowsWorkers() const;

 private:
  struct Table {
    Oid relation;
    const SeqScan* scan;
    std::vector<BlockNumber> claimed;
  };

  void ScanTable(size_t position, FunctionRef<void(const DatumBatch&)> consume);

  std::vector<Table> tables_;
  pg_atomic_uint64* next_blocks_ = nullptr;
  bool has_claimed_ = false;
};

}  // namespace ufl::pg
