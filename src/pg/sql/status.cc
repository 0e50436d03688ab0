#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "pg/catalog/description.h"
#include "pg/catalog/joins/summary.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/catalog/tuning.h"
#include "pg/sql/status.h"

extern "C" {
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// Autovacuum's own default for analyzing again.
constexpr double kFreshUpTo = 0.1;

struct Condition {
  std::string state;
  std::optional<double> changed_fraction;
};

Condition ConditionOf(Relation table, const Description& description) {
  if (description->failed()) return {"failed"};
  if (!description.has_model()) return {"empty"};
  if (IsForeign(table)) return {"foreign"};
  if (!HoldsLearnedRows(table, *description->baseline())) return {"stale", 1};
  if (WasRewritten(table, *description->baseline())) return {"rewritten"};
  const double changed =
      ChangedRows(table, *description, GetActiveSnapshot()) / description->table_rows();
  return {changed <= kFreshUpTo ? "fresh" : "changed", changed};
}

}  // namespace

void AddStatus(Relation table, ResultRows& result) {
  const std::optional<std::string> marker = ReadMarker(table);
  if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE || !marker) return;
  const Cell planner = Cell::Of(BoolGetDatum(AllowsPlanner(*marker)));
  const Cell relation = Cell::Of(ObjectIdGetDatum(RelationGetRelid(table)));
  const std::optional<Description> found = Description::Read(RelationGetRelid(table));
  const Cell joins = Cell::Of(TextArrayDatum(DescribeJoins(RelationGetRelid(table))));
  const auto join_bytes = static_cast<int64_t>(JoinBytes(RelationGetRelid(table)));
  if (!found) {
    return result.Add({relation,
                       std::string("pending"),
                       {},
                       {},
                       join_bytes,
                       Cell::Of(TextArrayDatum({})),
                       joins,
                       planner,
                       {}});
  }
  const Description& description = *found;
  std::vector<std::string> members;
  if (description.has_model()) {
    for (const flatbuffers::String* name : *description->members()) members.push_back(name->str());
  }
  const Condition condition = ConditionOf(table, description);
  result.Add(
      {relation, condition.state, Cell(description->learned_at()), condition.changed_fraction,
       static_cast<int64_t>(description.StoredBytes() + WorkloadBytes(RelationGetRelid(table))) +
           join_bytes,
       Cell::Of(TextArrayDatum(members)), joins, planner,
       description->note() != nullptr ? Cell(description->note()->str()) : Cell()});
}

UFL_SQL_FUNCTION(ufl_qa_status_of) {
  ResultRows result(fcinfo);
  const Oid id = PG_GETARG_OID(0);
  if (Call([&] { return get_rel_relkind(id); }) == '\0') return 0;
  // The size of a model and the changes since tell of all of a table's rows.
  if (!Owns(id) && !MayReadAll(id)) return 0;
  if (const OpenRelation table(id, AccessShareLock); table) AddStatus(table.get(), result);
  return 0;
}

}  // namespace ufl::pg
