#pragma once

// What a heap table's own pages tell of changes since learning. Everything here throws.

#include <compare>

#include "core/base/memory.h"
#include "pg/catalog/description_generated.h"
#include "pg/query/heap_page.h"

extern "C" {
#include <access/transam.h>
}

namespace ufl::pg {

// What tells later pages from those that were learned. description.fbs explains each.
struct PageMarks {
  [[nodiscard]] static PageMarks Of(const stored::Baseline& baseline);
  // These tell only whether a page has changed, and not how many of its rows.
  [[nodiscard]] static PageMarks At(XLogRecPtr settled_at, BlockNumber pages) {
    return {.mapped_at = settled_at, .settled_at = settled_at, .used_pages = pages};
  }

  auto operator<=>(const PageMarks&) const = default;

  XLogRecPtr mapped_at;
  XLogRecPtr settled_at;
  TransactionId oldest_running = InvalidTransactionId;
  TransactionId learner = InvalidTransactionId;
  CommandId learner_command = 0;
  BlockNumber used_pages;
  OffsetNumber last_places = 0;
};

struct PageRun {
  BlockNumber begin;
  BlockNumber end;
};

// All pages but those that the visibility map has called all-visible since before learning.
[[nodiscard]] Vector<PageRun> PagesInDoubt(Relation table, const PageMarks& marks,
                                           BlockNumber pages);

// The rows that the active snapshot sees here and learning did not, and those that may have gone.
[[nodiscard]] double ChangesOnPage(Relation table, BlockNumber block, const PageMarks& marks,
                                   double rows_per_page);

struct TableEnd {
  BlockNumber used_pages;    // Without those that the server has added in advance.
  OffsetNumber last_places;  // The line pointers on the last of them.
};
[[nodiscard]] TableEnd FindEnd(Relation table, BlockNumber pages);

}  // namespace ufl::pg
