#include "pg/query/shards/blame.h"

#include <set>

#include "pg/backend/lists.h"

extern "C" {
#include <foreign/fdwapi.h>
#include <foreign/foreign.h>
}

namespace ufl::pg {
namespace {

// Stands in for the wrapper's callbacks in one scan.
struct Watch {
  FdwRoutine routine;
  const FdwRoutine* original;
  const char* name;
  int open_calls;  // An error leaves this above 0.
  const AsyncRequest* request;
};

Watch& WatchOf(ForeignScanState* scan) { return *reinterpret_cast<Watch*>(scan->fdwroutine); }

Watch& WatchOf(AsyncRequest* request) {
  Watch& watch = WatchOf(As<ForeignScanState>(request->requestee));
  watch.request = request;
  return watch;
}

// The functions down to Collect() may longjmp.

template <auto kCallback, class Argument>
void Watched(Argument* argument) {
  Watch& watch = WatchOf(argument);
  ++watch.open_calls;
  (watch.original->*kCallback)(argument);
  --watch.open_calls;
}

TupleTableSlot* WatchedIterate(ForeignScanState* scan) {
  Watch& watch = WatchOf(scan);
  ++watch.open_calls;
  TupleTableSlot* row = watch.original->IterateForeignScan(scan);
  --watch.open_calls;
  return row;
}

bool Collect(PlanState* node, List** watched) {
  if (IsShardScan(node->plan)) {
    auto* scan = As<ForeignScanState>(node);
    // A subplan can be reached more than once.
    if (scan->fdwroutine->IterateForeignScan == WatchedIterate) return false;
    const char* name = GetForeignServer(As<ForeignScan>(node->plan)->fs_server)->servername;
    Watch* watch = New(Watch{*scan->fdwroutine, scan->fdwroutine, name});
    FdwRoutine& routine = watch->routine;
    routine.IterateForeignScan = WatchedIterate;
    routine.ReScanForeignScan = Watched<&FdwRoutine::ReScanForeignScan>;
    routine.EndForeignScan = Watched<&FdwRoutine::EndForeignScan>;
    routine.ForeignAsyncRequest = Watched<&FdwRoutine::ForeignAsyncRequest>;
    routine.ForeignAsyncConfigureWait = Watched<&FdwRoutine::ForeignAsyncConfigureWait>;
    routine.ForeignAsyncNotify = Watched<&FdwRoutine::ForeignAsyncNotify>;
    scan->fdwroutine = &routine;
    *watched = lappend(*watched, watch);
  }
  return planstate_tree_walker(node, AsWalker(Collect), watched);
}

bool IsCancel(const ServerError& error) { return error.data->sqlerrcode == ERRCODE_QUERY_CANCELED; }

// `names` are quoted.
void Reword(const ServerError& error, const std::string& names, bool several) {
  const std::string_view message = error.what();
  const std::string shards = (several ? "shards " : "shard ") + names;
  if (message.find(shards) != std::string::npos ||
      message.find("server " + names) != std::string::npos) {
    return;
  }
  const std::string reworded = IsCancel(error)
                                   ? std::string(message) + ", while waiting for " + shards
                                   : shards + ": " + std::string(message);
  if (error.data->assoc_context == nullptr) return;  // There was no room to copy it.
  // Another error of the server would free this one.
  auto* kept = static_cast<char*>(MemoryContextAllocExtended(
      error.data->assoc_context, reworded.size() + 1, MCXT_ALLOC_NO_OOM | MCXT_ALLOC_ZERO));
  if (kept == nullptr) return;
  reworded.copy(kept, reworded.size());
  error.data->message = kept;
}

}  // namespace

bool IsShard(Oid server) {
  char* library = nullptr;
  char* handler = nullptr;
  fmgr_symbol(GetForeignDataWrapper(GetForeignServer(server)->fdwid)->fdwhandler, &library,
              &handler);
  return library != nullptr && strcmp(handler, "postgres_fdw_handler") == 0;
}

bool IsShardScan(const ::Plan* plan) {
  return IsA(plan, ForeignScan) && IsShard(reinterpret_cast<const ForeignScan*>(plan)->fs_server);
}

List* WatchShards(PlanState* running) {
  List* watched = NIL;
  Collect(running, &watched);
  return watched;
}

void BlameShards(const ServerError& error, const List* watched) {
  std::set<std::string> awaited;
  for (const Watch* watch : Each<Watch>(watched)) {
    if (watch->open_calls > 0) return BlameShard(error, watch->name);
    if (watch->request != nullptr && watch->request->callback_pending) awaited.insert(watch->name);
  }
  if (awaited.empty() || !IsCancel(error)) return;
  std::string names;
  for (const std::string& name : awaited) names += (names.empty() ? "" : ", ") + Quoted(name);
  Reword(error, names, awaited.size() > 1);
}

void BlameShard(const ServerError& error, const std::string& name) {
  Reword(error, Quoted(name), false);
}

}  // namespace ufl::pg
