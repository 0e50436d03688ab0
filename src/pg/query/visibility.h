#pragma once

#include <cstdint>

#include "pg/backend/server.h"

extern "C" {
#include <access/heapam.h>
#include <access/htup_details.h>
}

namespace ufl::pg {

// Judges the rows of one locked page. Neighbours were mostly written together, and those that one
// committed transaction wrote, and none has touched since, share a verdict.
class PageVisibility {
 public:
  PageVisibility(Snapshot snapshot, Buffer buffer) : snapshot_(snapshot), buffer_(buffer) {}

  // On a standby the page's flag says nothing of this snapshot.
  [[nodiscard]] bool SeesAll() const {
    return PageIsAllVisible(BufferGetPage(buffer_)) && !snapshot_->takenDuringRecovery;
  }

  // May longjmp.
  [[nodiscard]] bool Sees(HeapTupleData& row) {
    constexpr uint16_t kSettled = HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID;
    const uint16_t flags = row.t_data->t_infomask & HEAP_XACT_MASK;
    const uint64_t history = uint64_t{HeapTupleHeaderGetRawXmin(row.t_data)} << 16 | flags;
    if ((flags & kSettled) != kSettled || history != last_history_) {
      last_history_ = history;
      last_verdict_ = HeapTupleSatisfiesVisibility(&row, snapshot_, buffer_);
    }
    return last_verdict_;
  }

 private:
  Snapshot snapshot_;
  Buffer buffer_;
  uint64_t last_history_ = 0;
  bool last_verdict_ = false;
};

}  // namespace ufl::pg
