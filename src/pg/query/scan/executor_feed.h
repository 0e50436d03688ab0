#pragma once

#include <vector>

#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <executor/tuptable.h>
#include <nodes/plannodes.h>
#include <utils/tuplestore.h>
}

namespace ufl::pg {

// The rows of any plan, as the executor gives them.
class ExecutorFeed final : public RowFeed {
 public:
  ExecutorFeed(PlannedStmt* plan, const char* text, ParamListInfo parameters);

  // The next run is the last: its rows are spooled, to disk past work_mem, for later scans. A
  // second run of random() or of a LIMIT would give other rows.
  void RunOnlyOnce();
  void Scan(FunctionRef<void(const DatumBatch&)> consume) override;
  // Frees the spool's file. After an error the rollback does.
  void Close();

 private:
  bool Append(TupleTableSlot* slot);
  void Flush(FunctionRef<void(const DatumBatch&)> consume);
  bool FillFromSpool();

  PlannedStmt* plan_;
  const char* text_;
  ParamListInfo parameters_;
  MemoryContext batch_context_;
  TupleTableSlot* spooled_row_;
  Tuplestorestate* spool_ = nullptr;
  bool spool_is_full_ = false;
  std::vector<DatumColumn> columns_;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace ufl::pg
