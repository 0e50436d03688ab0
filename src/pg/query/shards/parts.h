#pragma once

// An input's plan as the parts whose rows it appends. Taking them from the plan leaves pruning, row
// security, remote names and what is safe to filter by to the planner and to postgres_fdw: a part
// has the rows that a plain SELECT would get. Everything here throws, and never longjmps.

#include <span>
#include <string>
#include <vector>

#include "pg/query/shards/scan_sql.h"
#include "pg/query/statement.h"

namespace ufl::pg {

// A foreign server, as one user's mapping reaches it.
struct Shard {
  Oid server = InvalidOid;
  Oid user = InvalidOid;
  std::string name;

  friend auto operator<=>(const Shard&, const Shard&) = default;
};

struct Part {
  [[nodiscard]] bool IsOnShard() const { return OidIsValid(shard.server); }
  [[nodiscard]] bool IsPushable() const { return IsOnShard() && why_fetched.empty(); }

  ::Plan* plan;
  std::string name;
  double rows;
  Shard shard;  // Unless the part is read here.
  ScanSql sql;
  std::string why_fetched;         // Empty if the shard can work on its rows itself.
  std::vector<std::string> types;  // Of `sql.columns` on the shard, as TypeNames() has them.
};

struct InputParts {
  // A plan for some of the parts.
  [[nodiscard]] PlannedStmt* PlanOf(std::span<const Part* const> some) const;

  PlannedStmt* plan = nullptr;
  std::vector<Part> parts;  // None if the input reads no shard.
};

[[nodiscard]] bool ReadsForeignTable(const PlannedStmt* plan);
[[nodiscard]] InputParts PartsOf(PlannedStmt* plan);

// The plan with these nodes, appended, in place of its own. May longjmp.
[[nodiscard]] PlannedStmt* WithAppended(const PlannedStmt* plan, List* nodes);

}  // namespace ufl::pg
