#pragma once

// Queries of our own, run on shards by postgres_fdw: each takes the place of the remote query in a
// scan that the planner made. So they have that scan's user mapping, password rules, connection and
// remote transaction, the executor waits for all at once, and a rollback cancels them.
// Everything here throws, and never longjmps.

#include <span>
#include <string>
#include <vector>

#include "core/base/function_ref.h"
#include "pg/query/shards/parts.h"

namespace ufl::pg {

struct Question {
  const Part* part;          // Any on the shard.
  std::string sql;           // Returns one column.
  std::vector<Datum> texts;  // For $1 and so on.
};

// The rows, as text. NULLs are left out.
using Answer = std::vector<std::string>;

// The parts must be of this plan. `meanwhile` runs while the shards work.
[[nodiscard]] std::vector<Answer> Ask(const PlannedStmt* plan, std::span<const Question> questions,
                                      FunctionRef<void()> meanwhile);
[[nodiscard]] std::vector<Answer> Ask(const PlannedStmt* plan, std::span<const Question> questions);

// Why the part's shard cannot work for us; empty if it can. One whose ufl_qa has another format
// is an error.
[[nodiscard]] std::string Greet(const PlannedStmt* plan, const Part& part);

[[noreturn]] void RefuseAnswer(const Shard& shard);
// An answer that is one count.
[[nodiscard]] int64_t CountIn(const Answer& answer, const Shard& shard);

}  // namespace ufl::pg
