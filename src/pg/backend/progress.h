#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// Shows how far a call has come in the backend's slot for command progress, which needs no shared
// memory of our own. The slot is tagged as a command that the server's own views don't list.
class Progress {
 public:
  struct Entry {
    int pid;
    Oid database;
    Oid relation;  // Invalid while the executor supplies the rows.
    int64_t scans_started;
    int64_t blocks_done;
    int64_t blocks_total;
    int64_t rows_read;
  };

  // Reports for as long as it lives, unless another command has the slot.
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  static void BeginScan();
  static void AtBlock(Oid relation, int64_t done, int64_t total);
  static void AddRows(size_t rows);

  // The calls in progress that the current user may see: as in pg_stat_activity, those of their
  // own roles, or all for pg_read_all_stats. This throws.
  static void ForEach(FunctionRef<void(const Entry&)> visit);

 private:
  bool has_slot_;
};

}  // namespace ufl::pg
