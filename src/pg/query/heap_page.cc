#include "pg/query/heap_page.h"

#include <algorithm>
#include <exception>
#include <random>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"
#include "pg/query/visibility.h"

extern "C" {
#include <access/heapam.h>
#include <access/htup_details.h>
#include <access/tableam.h>
}

namespace ufl::pg {

bool IsHeap(Relation relation) { return relation->rd_tableam == GetHeapamTableAmRoutine(); }

bool IsForeign(Relation relation) { return relation->rd_rel->relkind == RELKIND_FOREIGN_TABLE; }

BlockNumber PageCount(Relation relation) {
  if (IsForeign(relation)) return 0;
  return Call([&] { return RelationGetNumberOfBlocks(relation); });
}

std::vector<BlockNumber> SpreadPages(BlockNumber pages, size_t wanted) {
  std::vector<BlockNumber> chosen(std::min<size_t>(wanted, pages));
  std::mt19937 random(pages);
  for (uint64_t part = 0; part < chosen.size(); ++part) {
    const uint64_t begin = part * pages / chosen.size();
    const uint64_t end = (part + 1) * pages / chosen.size();
    chosen[part] = begin + random() % (end - begin);
  }
  return chosen;
}

HeapPage::HeapPage(Relation relation, BlockNumber block, BufferAccessStrategy strategy)
    : relation_(relation), block_(block), exceptions_(std::uncaught_exceptions()) {
  Poll();
  buffer_ =
      Call([&] { return ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL, strategy); });
}

HeapPage::~HeapPage() {
  if (std::uncaught_exceptions() == exceptions_) ReleaseBuffer(buffer_);
}

XLogRecPtr HeapPage::SettledAt() const {
  return Call([&] {
    LockBuffer(buffer_, BUFFER_LOCK_SHARE);
    const bool settled = RelationNeedsWAL(relation_) && PageIsAllVisible(BufferGetPage(buffer_));
    const XLogRecPtr position = settled ? BufferGetLSNAtomic(buffer_) : InvalidXLogRecPtr;
    LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);
    return position;
  });
}

const std::vector<HeapTupleData>& HeapPage::VisibleRows(Snapshot snapshot) {
  rows_.clear();
  rows_.reserve(MaxHeapTuplesPerPage);
  Call([&] {
    LockBuffer(buffer_, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(buffer_);
    PageVisibility visibility(snapshot, buffer_);
    const bool all_visible = visibility.SeesAll();
    const int last = PageGetMaxOffsetNumber(page);
    for (int offset = FirstOffsetNumber; offset <= last; ++offset) {
      ItemId item = PageGetItemId(page, offset);
      if (!ItemIdIsNormal(item)) continue;
      HeapTupleData row{.t_len = ItemIdGetLength(item),
                        .t_tableOid = RelationGetRelid(relation_),
                        .t_data = As<HeapTupleHeaderData>(PageGetItem(page, item))};
      ItemPointerSet(&row.t_self, block_, offset);
      if (all_visible || visibility.Sees(row)) rows_.push_back(row);
    }
    LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);
  });
  return rows_;
}

}  // namespace ufl::pg
