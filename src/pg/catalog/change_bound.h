#pragma once

// A bound on the rows that have changed since learning, for a count that rests on a model.
//
// It comes from the pages alone. The server's counters lag behind a commit, are lost in a crash or
// a reset, and don't reach a standby. A page is the same as at learning if the visibility map has
// called it all-visible ever since, or if its position in the log is older. On any other, each new
// row counts, and each gap that an old row may have left. Where many pages are in doubt, a sample
// of them is read, and the bound allows for the rest.

#include <optional>
#include <span>

#include "pg/catalog/page_changes.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace ufl::pg {

// A heap table that is locked, was not rewritten since it was learned, and had nothing then that
// the active snapshot cannot see.
struct LearnedState {
  auto operator<=>(const LearnedState&) const = default;

  Oid table;
  PageMarks marks;
  double rows;
  BlockNumber present_pages;
};

// The most rows that came, went or changed in all these tables, as the active snapshot sees them.
// Nothing if they may be more than `tolerated`, or if finding out would leave too little of the
// time until `deadline` for a sample. Throws.
[[nodiscard]] std::optional<double> MostChangedRows(std::span<const LearnedState> tables,
                                                    double tolerated,
                                                    std::optional<TimestampTz> deadline);

}  // namespace ufl::pg
