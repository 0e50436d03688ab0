#pragma once

// Locking several tables without a deadlock. Whoever waits for one lock while it holds another can
// get a migration killed, so these are taken all at once. Everything here throws.

#include <compare>
#include <set>
#include <vector>

#include "pg/catalog/access.h"

namespace ufl::pg {

struct Claim {
  auto operator<=>(const Claim&) const = default;

  Oid id;
  // That of LockJoinSections, and not kLearningLock.
  bool is_for_joins = false;
};

// Takes these locks for the transaction. Before it waits for one, it gives back the others. It asks
// again after each wait, and last of all while it holds them, so `claims` is the place to check
// rights: nobody may queue for a lock on another's table.
void LockTogether(FunctionRef<std::set<Claim>()> claims);

// The same for the kLearningLock of each of the tables. Returns them.
std::vector<Oid> LockToLearn(FunctionRef<std::vector<Oid>()> tables);

// A table of the current user's, and then its partitions, whoever owns those. It locks nothing.
[[nodiscard]] std::vector<Oid> OwnedWithPartitions(Oid table);

}  // namespace ufl::pg
