#pragma once

// What a heap table's own pages tell of changes since learning. Everything here throws.

#include "core/base/memory.h"
#include "pg/catalog/description_generated.h"
#include "pg/query/heap_page.h"

namespace ufl::pg {

struct PageRun {
  BlockNumber begin;
  BlockNumber end;
};

// All pages but those that the visibility map has called all-visible since before learning.
[[nodiscard]] Vector<PageRun> PagesInDoubt(Relation table, const stored::Baseline& baseline,
                                           BlockNumber pages);

// The rows that the active snapshot sees here and learning did not, and those that may have gone.
[[nodiscard]] double ChangesOnPage(Relation table, BlockNumber block,
                                   const stored::Baseline& baseline, double rows_per_page);

struct TableEnd {
  BlockNumber used_pages;    // Without those that the server has added in advance.
  OffsetNumber last_places;  // The line pointers on the last of them.
};
[[nodiscard]] TableEnd FindEnd(Relation table, BlockNumber pages);

}  // namespace ufl::pg
