#pragma once

// A user's query text, from parsing to running. Everything here throws, and never longjmps.

#include <string>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <executor/tuptable.h>
#include <nodes/params.h>
#include <nodes/plannodes.h>
}

namespace ufl::pg {

// Lives in the memory context that was current when it was parsed.
struct Statement {
  const char* text;  // A whole SELECT, also where the user gave only what follows FROM.
  Query* query;      // Rewritten: views are expanded, and row security is attached.
  Oid* parameter_types;
  int parameter_count;
};

enum class Parameters : bool { kRefused, kInferred };

// Accepts one SELECT that neither writes nor locks rows, or anything that may follow FROM. The
// caller must have every privilege that running it would need.
[[nodiscard]] Statement ParseStatement(const std::string& text,
                                       Parameters parameters = Parameters::kRefused);

// For text that we wrote: the caller's search path plays no part.
[[nodiscard]] Statement ParseGenerated(const std::string& text);

// Runs `body` in read-only mode, so that no function in a user's query can write, under one
// snapshot. Call it after ParseStatement: the snapshot is then no older than the locks.
void ReadOnly(FunctionRef<void()> body);

// Planning changes a query, so this plans a copy. `options` are the server's CURSOR_OPT flags.
[[nodiscard]] PlannedStmt* Plan(const Query* query, const char* text, int options,
                                ParamListInfo parameters = nullptr);

// The executor's check, for a plan that may be answered without it. Planning inlines SQL functions,
// so a plan can read tables that its query does not name. Plan() has made this check.
void RequirePrivileges(const PlannedStmt* plan);

// Runs a plan to its end under the active snapshot. `receive` may throw.
void Execute(PlannedStmt* plan, const char* text, ParamListInfo parameters,
             FunctionRef<void(TupleTableSlot*)> receive);

// The same for a plan that returns at most one bigint; with no row, 0.
[[nodiscard]] int64_t ExecuteCount(PlannedStmt* plan, const char* text, ParamListInfo parameters);

}  // namespace ufl::pg
