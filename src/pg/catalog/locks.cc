#include "pg/catalog/locks.h"

#include <algorithm>
#include <span>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/catalog/store.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <storage/lmgr.h>
#include <storage/proc.h>
#include <storage/procarray.h>
#include <utils/inval.h>
}

namespace ufl::pg {
namespace {

bool Take(Claim claim, Wait wait) {
  if (claim.is_for_joins) return LockJoinSections(claim.id, wait);
  if (wait == Wait::kNever) {
    return Call([&] { return ConditionalLockRelationOid(claim.id, kLearningLock); });
  }
  Call([&] { LockRelationOid(claim.id, kLearningLock); });
  return true;
}

void GiveBack(Claim claim) {
  if (claim.is_for_joins) return UnlockJoinSections(claim.id);
  Call([&] { UnlockRelationOid(claim.id, kLearningLock); });
}

// The server cancels such a worker for whoever waits for its lock. May longjmp.
bool GivesWay(int process) {
  const PGPROC* other = BackendPidGetProc(process);
  return other != nullptr && other->waitLock == nullptr &&
         (other->statusFlags & (PROC_IS_AUTOVACUUM | PROC_VACUUM_FOR_WRAPAROUND)) ==
             PROC_IS_AUTOVACUUM;
}

// Then it is safe to wait with locks in hand. It is needed too: after a load, autovacuum always has
// one table or another. May longjmp.
bool HasOnlyAutovacuumAhead(Oid table) {
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, table);
  const LOCKMASK conflicts = GetLockTagsMethodTable(&tag)->conflictTab[kLearningLock];
  const LockData* all = GetLockStatusData();
  int workers = 0;
  for (const LockInstanceData& other : std::span(all->locks, all->nelements)) {
    if (other.pid == MyProcPid || memcmp(&other.locktag, &tag, sizeof tag) != 0 ||
        ((other.holdMask | LOCKBIT_ON(other.waitLockMode)) & conflicts) == 0) {
      continue;
    }
    if (!GivesWay(other.pid)) return false;
    ++workers;
  }
  return workers > 0;
}

bool MayWaitWithOthers(Claim claim) {
  const ScratchContext scratch;
  return !claim.is_for_joins && Call([&] { return HasOnlyAutovacuumAhead(claim.id); });
}

}  // namespace

void LockTogether(FunctionRef<std::set<Claim>()> claims) {
  std::set<Claim> held;
  for (std::set<Claim> wanted = claims(); !std::ranges::includes(held, wanted); wanted = claims()) {
    for (const Claim claim : wanted) {
      if (held.contains(claim)) continue;
      if (!Take(claim, Wait::kNever)) {
        if (!MayWaitWithOthers(claim)) std::ranges::for_each(std::exchange(held, {}), GiveBack);
        Take(claim, Wait::kIfNeeded);
      }
      held.insert(claim);
    }
    Call([] { AcceptInvalidationMessages(); });
  }
}

std::vector<Oid> LockToLearn(FunctionRef<std::vector<Oid>()> tables) {
  std::vector<Oid> listed;
  LockTogether([&] {
    listed = tables();
    std::set<Claim> claims;
    for (const Oid id : listed) claims.insert({id});
    return claims;
  });
  return listed;
}

std::vector<Oid> OwnedWithPartitions(Oid table) {
  RequireOwner(table);
  if (KindOf(table) != RELKIND_PARTITIONED_TABLE) return {table};
  List* tree = Call([&] { return find_all_inheritors(table, NoLock, nullptr); });
  std::vector<Oid> tables(list_length(tree));
  for (int i = 0; i < list_length(tree); ++i) tables[i] = list_nth_oid(tree, i);
  return tables;
}

}  // namespace ufl::pg
