#include "pg/backend/workers.h"

#include "pg/backend/boundary.h"

extern "C" {
#include <access/xact.h>
#include <storage/proc.h>
}

namespace ufl::pg {
namespace {

enum Part : uint64 { kTask = 1, kCounters, kQueues };

constexpr size_t kQueueBytes = size_t{64} << 10;

}  // namespace

Workers::Workers(const char* entry, int wanted, const char* task, size_t counter_count) {
  Call([&] { Launch(entry, wanted, task, counter_count); });
}

// May longjmp.
void Workers::Launch(const char* entry, int wanted, const char* task, size_t counter_count) {
  const size_t task_bytes = strlen(task) + 1;
  const size_t counter_bytes = counter_count * sizeof(pg_atomic_uint64);
  EnterParallelMode();
  context_ = CreateParallelContext("$libdir/ufl_qa", entry, wanted);
  for (const size_t bytes : {task_bytes, counter_bytes, wanted * kQueueBytes}) {
    shm_toc_estimate_chunk(&context_->estimator, bytes);
    shm_toc_estimate_keys(&context_->estimator, 1);
  }
  InitializeParallelDSM(context_);
  const auto add = [&](Part part, size_t bytes) {
    void* space = shm_toc_allocate(context_->toc, bytes);
    shm_toc_insert(context_->toc, part, space);
    return space;
  };
  memcpy(add(kTask, task_bytes), task, task_bytes);
  counters_ = As<pg_atomic_uint64>(add(kCounters, counter_bytes));
  for (size_t i = 0; i < counter_count; ++i) pg_atomic_init_u64(&counters_[i], 0);

  char* space = As<char>(add(kQueues, wanted * kQueueBytes));
  queues_ = palloc_array(shm_mq_handle*, wanted);
  for (int i = 0; i < context_->nworkers; ++i) {
    shm_mq* queue = shm_mq_create(space + i * kQueueBytes, kQueueBytes);
    shm_mq_set_receiver(queue, MyProc);
    queues_[i] = shm_mq_attach(queue, context_->seg, nullptr);
  }
  LaunchParallelWorkers(context_);
  for (int i = 0; i < context_->nworkers_launched; ++i)
    shm_mq_set_handle(queues_[i], context_->worker[i].bgwhandle);
  ereport(DEBUG1,
          (errmsg_internal("ufl_qa started %d parallel workers", context_->nworkers_launched)));
}

void Workers::Collect(FunctionRef<void(std::string_view)> take) {
  int received = 0;
  for (int i = 0; i < context_->nworkers_launched; ++i) {
    Size size = 0;
    void* bytes = nullptr;
    if (Call([&] { return shm_mq_receive(queues_[i], &size, &bytes, false); }) != SHM_MQ_SUCCESS)
      continue;
    take({As<char>(bytes), size});
    ++received;
  }
  Call([&] {
    WaitForParallelWorkersToFinish(context_);
    if (received < context_->nworkers_launched)
      elog(ERROR, "a parallel worker ended without a result");
    DestroyParallelContext(context_);
    ExitParallelMode();
  });
}

void ServeAsWorker(dsm_segment* segment, shm_toc* contents,
                   std::string (*work)(const char* task, pg_atomic_uint64* counters)) {
  auto* queue = As<shm_mq>(As<char>(shm_toc_lookup(contents, kQueues, false)) +
                           ParallelWorkerNumber * kQueueBytes);
  shm_mq_set_sender(queue, MyProc);
  shm_mq_handle* handle = shm_mq_attach(queue, segment, nullptr);
  const char* task = As<char>(shm_toc_lookup(contents, kTask, false));
  auto* counters = As<pg_atomic_uint64>(shm_toc_lookup(contents, kCounters, false));
  Enter([&] {
    const MemoryLimit limit(MemoryLimitBytes());
    const std::string result = work(task, counters);
    Call([&] { shm_mq_send(handle, result.size(), result.data(), false, true); });
  });
}

}  // namespace ufl::pg
