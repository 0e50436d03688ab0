#include "pg/query/scan/executor_feed.h"

#include "pg/backend/boundary.h"
#include "pg/query/statement.h"

extern "C" {
#include <executor/executor.h>
#include <utils/datum.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kBatchBytes = size_t{1} << 20;

}  // namespace

ExecutorFeed::ExecutorFeed(PlannedStmt* plan, const char* text, ParamListInfo parameters)
    : plan_(plan),
      text_(text),
      parameters_(parameters),
      batch_context_(Call([] { return NewBatchContext(); })),
      spooled_row_(Call([&] {
        return MakeSingleTupleTableSlot(ExecCleanTypeFromTL(plan->planTree->targetlist),
                                        &TTSOpsMinimalTuple);
      })) {
  for (int c = 0; c < spooled_row_->tts_tupleDescriptor->natts; ++c) {
    columns_.push_back(Call([] { return DatumColumn::Allocate(); }));
  }
}

void ExecutorFeed::RunOnlyOnce() {
  if (spool_ == nullptr)
    spool_ = Call([] { return tuplestore_begin_heap(false, false, work_mem); });
}

// Returns whether the batch is full. May longjmp.
bool ExecutorFeed::Append(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  MemoryContext outer = MemoryContextSwitchTo(batch_context_);
  for (size_t c = 0; c < columns_.size(); ++c) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(slot->tts_tupleDescriptor, c);
    const bool is_null = slot->tts_isnull[c];
    Datum value = is_null ? 0 : slot->tts_values[c];
    if (!is_null && !attribute.attbyval) {
      value = datumCopy(value, false, attribute.attlen);
      bytes_ += datumGetSize(value, false, attribute.attlen);
    }
    columns_[c].values[size_] = value;
    columns_[c].nulls[size_] = is_null;
    columns_[c].has_nulls |= is_null;
  }
  MemoryContextSwitchTo(outer);
  return ++size_ == kBatchRows || bytes_ > kBatchBytes;
}

void ExecutorFeed::Flush(FunctionRef<void(const DatumBatch&)> consume) {
  if (size_ > 0) consume({size_, columns_});
  size_ = bytes_ = 0;
  for (DatumColumn& column : columns_) column.has_nulls = false;
  MemoryContextReset(batch_context_);
}

// Returns whether there may be more rows. May longjmp.
bool ExecutorFeed::FillFromSpool() {
  while (tuplestore_gettupleslot(spool_, true, false, spooled_row_)) {
    if (Append(spooled_row_)) return true;
  }
  return false;
}

void ExecutorFeed::Scan(FunctionRef<void(const DatumBatch&)> consume) {
  if (spool_is_full_) {
    Call([&] { tuplestore_rescan(spool_); });
    while (Call([&] { return FillFromSpool(); })) Flush(consume);
  } else {
    Execute(plan_, text_, parameters_, [&](TupleTableSlot* slot) {
      const bool full = Call([&] {
        if (spool_ != nullptr) tuplestore_puttupleslot(spool_, slot);
        return Append(slot);
      });
      if (full) Flush(consume);
    });
    spool_is_full_ = spool_ != nullptr;
  }
  Flush(consume);
}

void ExecutorFeed::Close() {
  if (spool_ != nullptr) Call([&] { tuplestore_end(spool_); });
  spool_ = nullptr;
  spool_is_full_ = false;
}

}  // namespace ufl::pg
