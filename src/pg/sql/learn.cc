// ufl_qa.learn and its kin, ufl_qa.set_planner and ufl_qa.forget.

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/catalog/joins/refresh.h"
#include "pg/catalog/learners.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/locks.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/catalog/table_size.h"
#include "pg/query/heap_page.h"
#include "pg/sql/status.h"

extern "C" {
#include <catalog/catalog.h>
#include <executor/spi.h>
#include <storage/lmgr.h>
}

namespace ufl::pg {
namespace {

// Why the table cannot be learned, or null.
const char* Obstacle(Relation table) {
  const char kind = table->rd_rel->relkind;
  if (kind != RELKIND_RELATION && kind != RELKIND_MATVIEW && kind != RELKIND_PARTITIONED_TABLE &&
      !IsForeign(table)) {
    return "Only tables and materialized views have rows to learn.";
  }
  if (table->rd_rel->relpersistence == RELPERSISTENCE_TEMP) return "It is temporary.";
  if (IsSystemRelation(table)) return "It is a system catalog.";
  if (RelationGetNamespace(table) == OwnSchema()) return "It belongs to ufl_qa.";
  return nullptr;
}

// As with other commands, owning the table is enough.
std::vector<Oid> LockWithPartitions(Oid table) {
  return LockToLearn([&] { return OwnedWithPartitions(table); });
}

std::vector<Oid> OnlyOwned(std::vector<Oid> tables) {
  std::erase_if(tables, [](Oid id) { return !Owns(id); });
  return tables;
}

void Forget(FunctionRef<std::vector<Oid>()> list, const std::vector<Oid>& learners = {}) {
  std::vector<Oid> tables;
  LockTogether([&] {
    tables = list();
    std::set<Claim> claims;
    for (const Oid id : tables) claims.insert({{id}, {id, true}});
    for (const Oid learner : learners) claims.insert({learner, true});
    return claims;
  });
  for (const Oid learner : learners) RemoveLearner(learner);
  RemoveMarkers(tables);
}

// One step of learn_all. False if it would have to wait.
bool UnlessLocked(const Arguments& arguments, FunctionRef<void(Relation)> step) {
  RequireWritable("ufl_qa.learn_all()");
  const Oid id = DatumGetObjectId(arguments.Get("relation"));
  if (!Owns(id)) return true;  // It has been dropped or given away.
  if (!Call([&] { return ConditionalLockRelationOid(id, kLearningLock); })) return false;
  const OpenRelation table(id, NoLock);
  if (table && Owns(id) && Obstacle(table.get()) == nullptr) step(table.get());
  return true;
}

size_t BytesIn(Datum size) {
  return Call([&] { return DatumGetInt64(DirectFunctionCall1(pg_size_bytes, size)); });
}

TableOptions ReadOptions(const Arguments& arguments) {
  TableOptions options;
  options.budget = BytesIn(arguments.Get("budget"));
  options.planner = DatumGetBool(arguments.Get("planner"));
  if (const auto given = arguments.Find("sample_fraction")) {
    options.sample_fraction = DatumGetFloat8(*given);
  }
  if (const auto given = arguments.Find("clusters")) options.clusters = DatumGetInt32(*given);
  if (const auto given = arguments.Find("min_support")) options.min_support = DatumGetInt32(*given);
  CheckOptions(options);
  return options;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_learn) {
  RequireWritable("ufl_qa.learn()");
  const Arguments arguments(fcinfo);
  const Oid named = DatumGetObjectId(arguments.Get("relation"));
  TableOptions options = ReadOptions(arguments);
  ResultRows result(fcinfo);
  std::vector<Oid> marked;
  for (const Oid id : LockWithPartitions(named)) {
    const OpenRelation table(id, NoLock);
    if (const char* obstacle = Obstacle(table.get())) {
      if (id != named) continue;
      throw Error(ErrorKind::kNotSupported,
                  "cannot learn " + Quoted(RelationGetRelationName(table.get())), obstacle);
    }
    const std::optional<std::string> before = ReadMarker(table.get());
    options.joins = JoinWords(before.value_or(""));
    if (before != FormatOptions(options)) SetMarker(id, FormatOptions(options));
    marked.push_back(id);
  }
  const std::vector<Oid> refreshed = RefreshJoinsByCommit(marked);
  for (const Oid id : marked) {
    const OpenRelation table(id, NoLock);
    LearnTable(table.get());
    RecordLearnedSize(table.get());
    AddStatus(table.get(), result);
  }
  ShrinkToBudgets(refreshed);
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_learn_owned) {
  RequireWritable("ufl_qa.learn()");
  ResultRows result(fcinfo);
  const std::vector<Oid> owned = LockToLearn([] { return OnlyOwned(LearnableTables()); });
  AddLearner(GetUserId());
  for (const Oid id : owned) {
    if (!ReadMarker(OpenRelation(id, NoLock).get())) SetMarker(id, "");
    RenameMarker(id);
  }
  const std::vector<Oid> refreshed = RefreshJoins(owned, Wait::kIfNeeded);
  for (const Oid id : owned) {
    const OpenRelation table(id, NoLock);
    LearnTableOrNoteFailure(table.get());
    RecordLearnedSize(table.get());
    AddStatus(table.get(), result);
  }
  ShrinkToBudgets(refreshed);
  if (owned.empty()) {
    Report(WARNING, "the current role owns no table to learn",
           "Tables that it creates from now on will be learned.",
           "Call ufl_qa.learn() as the owner of the tables.");
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_begin_learning) {
  RequireWritable("ufl_qa.learn_all()");
  const Arguments arguments(fcinfo);
  const std::optional<Datum> schema = arguments.Find("schema");
  if (DatumGetBool(arguments.Get("future"))) AddLearner(GetUserId());
  ResultRows result(fcinfo);
  for (const Oid id : LearnableTables()) {
    if (schema && Call([&] { return get_rel_namespace(id); }) != DatumGetObjectId(*schema))
      continue;
    if (Owns(id)) result.Add({Cell::Of(ObjectIdGetDatum(id))});
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_may_commit) { PG_RETURN_BOOL(SPI_inside_nonatomic_context()); }

UFL_SQL_FUNCTION(ufl_qa_mark_unless_locked) {
  const Arguments arguments(fcinfo);
  PG_RETURN_BOOL(UnlessLocked(arguments, [&](Relation table) {
    const std::optional<std::string> marker = ReadMarker(table);
    TableOptions options = ParseOptions(marker.value_or(""));
    if (const auto given = arguments.Find("budget")) options.budget = BytesIn(*given);
    if (const auto given = arguments.Find("planner")) options.planner = DatumGetBool(*given);
    CheckOptions(options);
    if (marker != FormatOptions(options))
      SetMarker(RelationGetRelid(table), FormatOptions(options));
    RenameMarker(RelationGetRelid(table));
  }));
}

UFL_SQL_FUNCTION(ufl_qa_learn_unless_locked) {
  PG_RETURN_BOOL(UnlessLocked(Arguments(fcinfo), [](Relation table) {
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE || !ReadMarker(table)) return;
    Relearn(table);
    RecordLearnedSize(table);
  }));
}

UFL_SQL_FUNCTION(ufl_qa_set_planner) {
  RequireWritable("ufl_qa.set_planner()");
  const Arguments arguments(fcinfo);
  const Oid named = DatumGetObjectId(arguments.Get("relation"));
  const bool planner = DatumGetBool(arguments.Get("planner"));
  bool found = false;
  for (const Oid id : LockWithPartitions(named)) {
    const std::optional<std::string> marker = ReadMarker(OpenRelation(id, NoLock).get());
    if (!marker) continue;
    found = true;
    TableOptions options = ParseOptions(*marker);
    if (std::exchange(options.planner, planner) != planner) SetMarker(id, FormatOptions(options));
  }
  if (!found) {
    throw Error(ErrorKind::kInvalidParameter,
                Quoted(Call([&] { return get_rel_name(named); })) + " is not learned", "",
                "Learn it with ufl_qa.learn(relation, planner => false).");
  }
  PG_RETURN_VOID();
}

UFL_SQL_FUNCTION(ufl_qa_forget) {
  RequireWritable("ufl_qa.forget()");
  const Oid named = DatumGetObjectId(Arguments(fcinfo).Get("relation"));
  Forget([&] { return OwnedWithPartitions(named); });
  PG_RETURN_VOID();
}

UFL_SQL_FUNCTION(ufl_qa_forget_owned) {
  RequireWritable("ufl_qa.forget()");
  Forget([] { return OnlyOwned(MarkedTables()); }, LearnersRemovableBy(GetUserId()));
  EraseOrphans(std::nullopt);  // Left by a drop that no event trigger saw.
  PG_RETURN_VOID();
}

UFL_SQL_FUNCTION(ufl_qa_erase_orphans) {
  RequireWritable("ufl_qa.erase_orphans()");
  EraseOrphans(PG_ARGISNULL(0) ? std::nullopt : std::optional(PG_GETARG_OID(0)));
  PG_RETURN_VOID();
}

}  // namespace ufl::pg
