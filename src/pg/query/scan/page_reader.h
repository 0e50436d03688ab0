#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "pg/query/scan/buffer_run.h"
#include "pg/query/scan/row_evaluator.h"
#include "pg/query/scan/tuple_batch.h"

extern "C" {
#include <nodes/plannodes.h>
#include <storage/bufmgr.h>
}

namespace ufl::pg {

// Reads pages of a heap table into batches, under the active snapshot. It keeps what a sequential
// scan keeps: visibility, pruning, predicate locks, the ring of buffers and the statistics. It
// lives in the current memory context, and everything here may longjmp.
class PageReader {
 public:
  // `scan` gives the filters and the columns.
  PageReader(Oid relation, const ::Plan& scan);

  // Whether it can do so without the executor, from a table's own columns.
  [[nodiscard]] static bool CanEvaluate(List* expressions);

  [[nodiscard]] BlockNumber blocks() const { return blocks_; }

  // Reads some pages from *next on, before `end`, and advances *next. The batch points into those
  // pages, and lasts until the next call. It may be empty. If `then` is given, the call after
  // the one that reaches `end` must start there.
  DatumBatch Read(BlockNumber* next, BlockNumber end, BlockNumber then = InvalidBlockNumber);
  // Spares the ring of buffers, for a few pages that will be read again.
  void KeepPagesCached() { strategy_ = nullptr; }
  // Has the system start reading a page that will be wanted soon.
  void Prefetch(BlockNumber block) const { PrefetchBuffer(relation_, MAIN_FORKNUM, block); }
  void Close();

 private:
  // The server tracks eight pins cheaply, and the ring of buffers must keep turning.
  static constexpr size_t kPagesPerBatch = 7;

  Buffer Pin(BlockNumber block) { return run_.Pin(relation_, block, strategy_); }
  void AddVisibleTuples(Buffer buffer, BlockNumber block);
  size_t Filter(std::span<DatumColumn> columns, size_t size);
  void ReleaseBatch();

  Relation relation_;
  Snapshot snapshot_;
  BlockNumber blocks_;
  BufferAccessStrategy strategy_ = nullptr;
  BufferRun run_;
  MemoryContext batch_context_;
  TupleBatch* tuples_;
  RowEvaluator* filter_ = nullptr;
  std::span<int> output_columns_;
  std::span<DatumColumn> outputs_;
  std::array<Buffer, kPagesPerBatch> pinned_{};
  size_t pinned_count_ = 0;
  Buffer ahead_ = InvalidBuffer;  // The next block, already on its way into the processor's cache.
};

}  // namespace ufl::pg
