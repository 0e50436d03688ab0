#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <access/parallel.h>
#include <port/atomics.h>
}

namespace ufl::pg {

// The server's parallel workers, each given the same task and some shared counters, and each
// giving back one result. They have the leader's snapshot, role and settings. This throws, and
// never longjmps; after an error the rollback stops the workers.
class Workers {
 public:
  // Starts up to `wanted`, perhaps none, in `entry`: an exported function that calls ServeAsWorker.
  Workers(const char* entry, int wanted, const char* task, size_t counter_count);

  [[nodiscard]] pg_atomic_uint64* counters() const { return counters_; }

  // Waits for every result, and leaves parallel mode. A worker's error is thrown here.
  void Collect(FunctionRef<void(std::string_view)> take);

 private:
  void Launch(const char* entry, int wanted, const char* task, size_t counter_count);

  ParallelContext* context_ = nullptr;
  pg_atomic_uint64* counters_ = nullptr;
  shm_mq_handle** queues_ = nullptr;
};

// May longjmp; `work` may throw.
void ServeAsWorker(dsm_segment* segment, shm_toc* contents,
                   std::string (*work)(const char* task, pg_atomic_uint64* counters));

}  // namespace ufl::pg
