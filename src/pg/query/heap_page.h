#pragma once

// Reading chosen pages of a heap table. Everything here throws.

#include <cstddef>
#include <vector>

#include "pg/backend/server.h"

extern "C" {
#include <access/htup.h>
#include <storage/bufmgr.h>
#include <utils/rel.h>
#include <utils/snapshot.h>
}

namespace ufl::pg {

[[nodiscard]] bool IsHeap(Relation relation);
[[nodiscard]] bool IsForeign(Relation relation);
[[nodiscard]] BlockNumber PageCount(Relation relation);

// Cuts the table into `wanted` equal parts and draws a page from each, always the same ones.
[[nodiscard]] std::vector<BlockNumber> SpreadPages(BlockNumber pages, size_t wanted);

// A pinned page. Its rows stay where they are while this lives.
class HeapPage {
 public:
  HeapPage(Relation relation, BlockNumber block, BufferAccessStrategy strategy = nullptr);
  ~HeapPage();
  HeapPage(const HeapPage&) = delete;
  HeapPage& operator=(const HeapPage&) = delete;

  // The position in the log of the page's last change, if every snapshot sees the same rows here
  // and every change moves that position. Otherwise 0.
  [[nodiscard]] XLogRecPtr SettledAt() const;
  // Valid until the next call.
  [[nodiscard]] const std::vector<HeapTupleData>& VisibleRows(Snapshot snapshot);

 private:
  Relation relation_;
  BlockNumber block_;
  Buffer buffer_;
  std::vector<HeapTupleData> rows_;
  int exceptions_;
};

}  // namespace ufl::pg
