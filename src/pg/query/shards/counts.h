#pragma once

// Counts over shards. Everything here throws, and never longjmps.

#include <cstdint>
#include <optional>
#include <vector>

#include "pg/query/shards/placement.h"

namespace ufl::pg {

// As count_detail gives it. The bounds are -1 where the planner had to guess.
struct ShareCount {
  int64_t estimate;
  int64_t low;
  int64_t high;
  bool exact;
};

// The rows of the join for each task, by its shard's own approx_count, and then, if asked
// for, exactly for each list of Rest().
[[nodiscard]] std::vector<ShareCount> CountShares(const Placement& placement,
                                                  std::optional<double> max_error,
                                                  std::optional<int64_t> microseconds,
                                                  bool with_rest);

// Likewise the exact rows of the facts themselves.
[[nodiscard]] std::vector<int64_t> CountFacts(const Placement& placement);

}  // namespace ufl::pg
