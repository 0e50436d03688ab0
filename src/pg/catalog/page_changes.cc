#include "pg/catalog/page_changes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/heapam.h>
#include <access/htup_details.h>
#include <access/transam.h>
#include <access/visibilitymap.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// The map has two bits for each page, of which the lower says all-visible.
constexpr BlockNumber kPagesPerWord = 64 / BITS_PER_HEAPBLOCK;
constexpr uint64_t kAllVisibleWord = 0x5555555555555555;
using MapWords = std::array<uint64_t, (BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) / sizeof(uint64_t)>;

// Leaves `words` alone if a bit may have been set after `position`. Clearing one moves no position.
// May longjmp.
void ReadMap(Relation table, BlockNumber first, XLogRecPtr position, MapWords& words) {
  Buffer buffer = InvalidBuffer;
  visibilitymap_get_status(table, first, &buffer);
  if (!BufferIsValid(buffer)) return;
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  if (BufferGetLSNAtomic(buffer) <= position) {
    std::memcpy(words.data(), PageGetContents(BufferGetPage(buffer)), sizeof words);
  }
  UnlockReleaseBuffer(buffer);
}

void Extend(Vector<PageRun>& runs, BlockNumber begin, BlockNumber end) {
  if (runs.empty() || runs.back().end != begin) runs.push_back({begin, end});
  runs.back().end = end;
}

// A frozen row keeps its writer's number. One so old that it looks new only widens the bound.
bool WasLearned(HeapTupleHeader row, const PageMarks& marks) {
  const TransactionId writer = HeapTupleHeaderGetRawXmin(row);
  if (writer != marks.learner) {
    return TransactionIdPrecedes(writer, marks.oldest_running);
  }
  return (row->t_infomask & (HEAP_COMBOCID | HEAP_XMAX_INVALID)) == HEAP_XMAX_INVALID &&
         HeapTupleHeaderGetRawCommandId(row) < marks.learner_command;
}

// The buffer is locked. May longjmp.
double CompareRows(Relation table, Buffer buffer, const PageMarks& marks, double rows_per_page) {
  Page page = BufferGetPage(buffer);
  const BlockNumber block = BufferGetBlockNumber(buffer);
  const int places = PageGetMaxOffsetNumber(page);
  int learned = 0;
  int added = 0;
  size_t longest = 0;
  for (int offset = FirstOffsetNumber; offset <= places; ++offset) {
    ItemId item = PageGetItemId(page, offset);
    if (!ItemIdIsNormal(item)) continue;
    HeapTupleData row{ItemIdGetLength(item),
                      {},
                      RelationGetRelid(table),
                      As<HeapTupleHeaderData>(PageGetItem(page, item))};
    ItemPointerSet(&row.t_self, block, offset);
    longest = Max(longest, row.t_len);
    if (!HeapTupleSatisfiesVisibility(&row, GetActiveSnapshot(), buffer)) continue;
    ++(block < marks.used_pages && WasLearned(row.t_data, marks) ? learned : added);
  }
  if (block >= marks.used_pages) return added;
  if (block + 1 == marks.used_pages) return added + Max(marks.last_places - learned, 0);
  if (longest == 0) return Max(rows_per_page, places);
  // VACUUM gives back the places of the last rows, and only the free space tells of them.
  const auto free = static_cast<double>(PageGetFreeSpace(page));
  const double used = BLCKSZ - SizeOfPageHeaderData - sizeof(ItemIdData) - free;
  const double vacated = free >= MAXALIGN(longest) ? free * places / used : 0;
  return added + places - learned + std::ceil(vacated);
}

// May longjmp.
Buffer ReadLocked(Relation table, BlockNumber block) {
  CHECK_FOR_INTERRUPTS();
  const Buffer buffer = ReadBuffer(table, block);
  LockBuffer(buffer, BUFFER_LOCK_SHARE);
  return buffer;
}

}  // namespace

PageMarks PageMarks::Of(const stored::Baseline& baseline) {
  return {baseline.mapped_at(),
          baseline.settled_at(),
          static_cast<TransactionId>(baseline.oldest_running()),
          baseline.learner(),
          baseline.learner_command(),
          baseline.used_pages(),
          baseline.last_places()};
}

Vector<PageRun> PagesInDoubt(Relation table, const PageMarks& marks, BlockNumber pages) {
  Vector<PageRun> runs;
  for (uint64_t first = 0; first < pages;) {
    MapWords words{};
    if (marks.mapped_at != InvalidXLogRecPtr) {
      Call([&] { ReadMap(table, first, marks.mapped_at, words); });
    }
    for (size_t i = 0; i < words.size() && first < pages; ++i, first += kPagesPerWord) {
      if ((words[i] & kAllVisibleWord) == kAllVisibleWord) continue;
      const uint64_t end = std::min<uint64_t>(first + kPagesPerWord, pages);
      if (words[i] == 0) Extend(runs, first, end);
      for (BlockNumber block = first; words[i] != 0 && block < end; ++block) {
        if ((words[i] >> (block - first) * BITS_PER_HEAPBLOCK & VISIBILITYMAP_ALL_VISIBLE) == 0) {
          Extend(runs, block, block + 1);
        }
      }
    }
  }
  return runs;
}

double ChangesOnPage(Relation table, BlockNumber block, const PageMarks& marks,
                     double rows_per_page) {
  return Call([&] {
    const Buffer buffer = ReadLocked(table, block);
    const bool is_older =
        marks.settled_at != InvalidXLogRecPtr && BufferGetLSNAtomic(buffer) <= marks.settled_at;
    double changes = is_older ? 0 : rows_per_page;
    // A blank page may have been cut off and added again, but then one before it is newer.
    if (TransactionIdIsValid(marks.oldest_running) &&
        (!is_older || PageIsNew(BufferGetPage(buffer)))) {
      changes = CompareRows(table, buffer, marks, rows_per_page);
    }
    UnlockReleaseBuffer(buffer);
    return changes;
  });
}

TableEnd FindEnd(Relation table, BlockNumber pages) {
  return Call([&] {
    for (; pages > 0; --pages) {
      const Buffer buffer = ReadLocked(table, pages - 1);
      const bool is_used = !PageIsNew(BufferGetPage(buffer));
      const OffsetNumber places = PageGetMaxOffsetNumber(BufferGetPage(buffer));
      UnlockReleaseBuffer(buffer);
      if (is_used) return TableEnd{pages, places};
    }
    return TableEnd{};
  });
}

}  // namespace ufl::pg
