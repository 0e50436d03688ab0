#include "pg/query/scan/page_reader.h"

#include <cstdint>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/visibility.h"

extern "C" {
#include <access/heapam.h>
#include <access/table.h>
#include <optimizer/optimizer.h>
#include <pgstat.h>
#include <storage/predicate.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kLinesPerPage = BLCKSZ / kLineBytes;

// Adds the tuples of a page that pass the test. Meanwhile it fetches another page into the cache,
// a little for each tuple, so that the memory is never idle and never flooded.
template <class IsVisible>
void AddTuples(Page page, const char* upcoming, TupleBatch& batch, const IsVisible& is_visible) {
  const size_t count = PageGetMaxOffsetNumber(page);
  const size_t step = BLCKSZ / Max(count, 1);
  const size_t lines_per_step = (kLinesPerPage + count - 1) / Max(count, 1);
  TupleBatch::Writer writer(batch);
  for (size_t i = 0; i < count; ++i, upcoming += step) {
    __builtin_prefetch(upcoming);
    for (size_t line = 1; line < lines_per_step; ++line)
      __builtin_prefetch(upcoming + line * kLineBytes);
    ItemIdData item = *PageGetItemId(page, i + FirstOffsetNumber);
    if (!ItemIdIsNormal(&item)) continue;
    auto* header = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, &item));
    if (is_visible(header, item, i + FirstOffsetNumber)) writer.Add(header);
  }
  writer.Finish();
}

}  // namespace

PageReader::PageReader(Oid relation, const Plan& scan)
    : relation_(table_open(relation, AccessShareLock)),
      snapshot_(GetActiveSnapshot()),
      batch_context_(NewBatchContext()) {
  PredicateLockRelation(relation_, snapshot_);
  pgstat_count_heap_scan(relation_);
  blocks_ = RelationGetNumberOfBlocks(relation_);
  if (!RelationUsesLocalBuffers(relation_) && blocks_ > static_cast<BlockNumber>(NBuffers / 4)) {
    strategy_ = GetAccessStrategy(BAS_BULKREAD);
  }

  TupleDesc row = CreateTupleDescCopyConstr(RelationGetDescr(relation_));
  const Bitmapset* attributes = bms_join(AttributesOf(scan.targetlist), AttributesOf(scan.qual));
  tuples_ = New(TupleBatch(row, attributes));
  int* columns = palloc0_array(int, row->natts);
  int next = 0;
  for (const int attribute : Members(attributes)) columns[attribute] = next++;
  if (scan.qual != NIL) filter_ = New(RowEvaluator::ForConditions(scan.qual, row, columns));

  const size_t count = list_length(scan.targetlist);
  output_columns_ = {palloc_array(int, count), count};
  outputs_ = {palloc_array(DatumColumn, count), count};
  for (size_t i = 0; i < count; ++i) {
    output_columns_[i] = columns[As<Var>(Nth<TargetEntry>(scan.targetlist, i)->expr)->varattno - 1];
  }
}

bool PageReader::CanEvaluate(List* expressions) {
  const auto needs_executor = [](Node* node) {
    return IsA(node, Param) || IsA(node, SubPlan) ||
           (IsA(node, Var) && As<Var>(node)->varattno <= 0);
  };
  return !AnyNode(expressions, needs_executor) &&
         !contain_volatile_functions(As<Node>(expressions));
}

// A pin is enough to keep the tuples in place; the lock is for judging their visibility.
void PageReader::AddVisibleTuples(Buffer buffer, BlockNumber block) {
  heap_page_prune_opt(relation_, buffer);
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  Page page = BufferGetPage(buffer);
  RefuseOldSnapshot(snapshot_, relation_, page);
  PageVisibility visibility(snapshot_, buffer);
  const bool all_visible = visibility.SeesAll();
  const bool serializable = CheckForSerializableConflictOutNeeded(relation_, snapshot_);
  const char* upcoming = BufferIsValid(ahead_) ? BufferGetPage(ahead_) : page;
  if (all_visible && !serializable) {
    AddTuples(page, upcoming, *tuples_,
              [](HeapTupleHeader, ItemIdData, OffsetNumber) { return true; });
  } else {
    AddTuples(
        page, upcoming, *tuples_,
        [&](HeapTupleHeader header, ItemIdData item, OffsetNumber offset) {
          HeapTupleData tuple{ItemIdGetLength(&item), {}, RelationGetRelid(relation_), header};
          ItemPointerSet(&tuple.t_self, block, offset);
          const bool visible = all_visible || visibility.Sees(tuple);
          if (serializable)
            HeapCheckForSerializableConflictOut(visible, relation_, &tuple, buffer, snapshot_);
          return visible;
        });
  }
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

size_t PageReader::Filter(std::span<DatumColumn> columns, size_t size) {
  std::array<uint16_t, kBatchRows> passed;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t kept = 0;
  for (size_t row = 0; row < size; ++row) {
    passed[kept] = row;
    kept += filter_->AllTrue(columns, row) ? 1 : 0;
  }
  for (size_t c = 0; kept < size && c < columns.size(); ++c) {
    const DatumColumn column = columns[c];
    for (size_t i = 0; i < kept; ++i) column.values[i] = column.values[passed[i]];
    for (size_t i = 0; column.has_nulls && i < kept; ++i) column.nulls[i] = column.nulls[passed[i]];
  }
  return kept;
}

DatumBatch PageReader::Read(BlockNumber* next, BlockNumber end, BlockNumber then) {
  CHECK_FOR_INTERRUPTS();
  ReleaseBatch();
  MemoryContext outer = MemoryContextSwitchTo(batch_context_);
  static_assert(MaxHeapTuplesPerPage <= kBatchRows, "a batch must hold a page");
  while (*next < end && pinned_count_ < kPagesPerBatch &&
         tuples_->size() + MaxHeapTuplesPerPage <= kBatchRows) {
    const BlockNumber block = (*next)++;
    const Buffer buffer = BufferIsValid(ahead_) ? ahead_ : Pin(block);
    pinned_[pinned_count_++] = buffer;
    const BlockNumber upcoming = *next < end ? *next : then;
    ahead_ = upcoming != InvalidBlockNumber ? Pin(upcoming) : InvalidBuffer;
    AddVisibleTuples(buffer, block);
  }
  size_t size = tuples_->size();
  CountScannedRows(relation_, static_cast<int64>(size));
  const std::span<DatumColumn> columns = tuples_->Deform();
  if (filter_ != nullptr) size = Filter(columns, size);
  MemoryContextSwitchTo(outer);
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = columns[output_columns_[i]];
  return {size, outputs_};
}

void PageReader::ReleaseBatch() {
  while (pinned_count_ > 0) ReleaseBuffer(pinned_[--pinned_count_]);
  MemoryContextReset(batch_context_);
}

void PageReader::Close() {
  ReleaseBatch();
  table_close(relation_, NoLock);
}

}  // namespace ufl::pg
