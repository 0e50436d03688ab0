#pragma once

#include <string>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/plannodes.h>
}

namespace ufl::pg {

// A scan of postgres_fdw as queries for its shard. Their columns are c1, c2 and so on.
struct ScanSql {
  std::string rows;  // The scan's outputs, after the filters that it would have applied here too.
  // What it would have retrieved: its outputs, and then the columns of those filters.
  std::string unfiltered;
  List* columns = NIL;  // Of `unfiltered`, as they are declared here.
};

// Keeps a shard's planner from trying an outer expression on rows that the query drops. Its error
// could quote them.
[[nodiscard]] std::string Fenced(const std::string& query);

// Returns why the scan can't be written so; empty if it can. This throws, and never longjmps.
[[nodiscard]] std::string WriteScan(const ForeignScan* scan, ScanSql& sql);

}  // namespace ufl::pg
