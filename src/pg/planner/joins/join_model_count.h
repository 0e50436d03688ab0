#pragma once

#include <optional>
#include <vector>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// The rows of a join as they were when its synopses were built.
struct JoinModelCount {
  struct Table {
    // A table that holds rows: a partitioned one stands here with each of its partitions.
    Oid id;
    // Its state when it was read.
    Oid file;
    BlockNumber pages;
    uint64_t settled_at;
  };

  double estimate = 0;
  // Of the estimate's logarithm. It allows for the sampling, and for what keys that share a bin may
  // hide, so estimate * exp(+-2 * log_error) holds the truth at least 95 times in 100.
  double log_error = 0;
  // Once for each time that the query names it.
  std::vector<Table> tables;
};

// For a planned query's FROM and WHERE. Nothing unless it has only inner joins, the synopses cover
// every one of them and every clause, and the user may read all the data in them. The settings that
// switch the planner's estimates do not affect it. The caller checks the plan's privileges. Throws.
[[nodiscard]] std::optional<JoinModelCount> CountJoinBySynopses(PlannerInfo* root);

}  // namespace ufl::pg
