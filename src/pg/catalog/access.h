#pragma once

// Opening tables, and acting as another role. Everything here throws.

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <storage/lockdefs.h>
#include <utils/rel.h>
}

namespace ufl::pg {

// Holds a relation open. A lock that lets it write stays until the transaction ends.
class OpenRelation {
 public:
  OpenRelation(Oid relation, LOCKMODE lock);
  ~OpenRelation();
  OpenRelation(const OpenRelation&) = delete;
  OpenRelation& operator=(const OpenRelation&) = delete;

  // False if it was dropped.
  explicit operator bool() const { return relation_ != nullptr; }
  [[nodiscard]] Relation get() const { return relation_; }

 private:
  Relation relation_;
  LOCKMODE lock_;
  int exceptions_;
};

// ANALYZE's own lock: it keeps out other learners, and no reader or writer.
inline constexpr LOCKMODE kLearningLock = ShareUpdateExclusiveLock;

// Throws if there is no such relation.
char KindOf(Oid table);

// These ask about the current user.
[[nodiscard]] bool Owns(Oid table);
void RequireOwner(Oid table);
// Every column of every row.
[[nodiscard]] bool MayReadAll(Oid table);
// Takes a reader's lock for the transaction, and throws unless MayReadAll.
void LockToReadAll(Oid table);
void RequireWritable(const char* command);

// Runs `body` as maintenance commands run: with the rights of `role`, a safe search path, and no
// way to leave anything behind in the session. After an error, the rollback restores the caller.
void RunAs(Oid role, FunctionRef<void()> body);

// Like ANALYZE, `body` sees the tables as they are now, whatever the isolation level. Work at a
// commit needs this too, for it has no snapshot.
void UnderLatestSnapshot(FunctionRef<void()> body);

// The schema ufl_qa, or InvalidOid.
[[nodiscard]] Oid OwnSchema();

}  // namespace ufl::pg
