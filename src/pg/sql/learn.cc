// ufl_qa.learn and its kin, ufl_qa.set_planner and ufl_qa.forget.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/catalog/joins/refresh.h"
#include "pg/catalog/learners.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/query/heap_page.h"
#include "pg/sql/status.h"

extern "C" {
#include <catalog/catalog.h>
#include <catalog/pg_inherits.h>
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

// Locks a table of the caller's and its partitions. As with other commands, owning the table is
// enough.
std::vector<Oid> LockWithPartitions(Oid table) {
  LockAsOwner(table);
  List* tree = Call([&] {
    return get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE
               ? find_all_inheritors(table, kLearningLock, nullptr)
               : list_make1_oid(table);
  });
  std::vector<Oid> tables(list_length(tree));
  for (int i = 0; i < list_length(tree); ++i) tables[i] = list_nth_oid(tree, i);
  return tables;
}

// Visits those that the caller owns, each under its lock. Returns how many there were.
size_t ForEachOwned(const std::vector<Oid>& tables, FunctionRef<void(Relation)> visit) {
  return std::ranges::count_if(tables, [&](Oid id) {
    if (!Owns(id)) return false;
    const OpenRelation table(id, kLearningLock);
    if (!table || !Owns(id)) return false;
    visit(table.get());
    return true;
  });
}

// One step of learn_all. False if it would have to wait.
bool UnlessLocked(const Arguments& arguments, FunctionRef<void(Relation)> step) {
  RequireWritable("ufl_qa.learn_all()");
  const Oid id = DatumGetObjectId(arguments.Get("relation"));
  if (!Owns(id)) return true;  // It has been dropped or given away.
  if (!Call([&] { return ConditionalLockRelationOid(id, kLearningLock); })) return false;
  ForEachOwned({id}, [&](Relation table) {
    if (Obstacle(table) == nullptr) step(table);
  });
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
    AddStatus(table.get(), result);
  }
  ShrinkToBudgets(refreshed);
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_learn_owned) {
  RequireWritable("ufl_qa.learn()");
  ResultRows result(fcinfo);
  AddLearner(GetUserId());
  std::vector<Oid> marked;
  ForEachOwned(LearnableTables(), [&](Relation table) {
    if (!ReadMarker(table)) SetMarker(RelationGetRelid(table), "");
    RenameMarker(RelationGetRelid(table));
    marked.push_back(RelationGetRelid(table));
  });
  const std::vector<Oid> refreshed = RefreshJoins(marked, Wait::kIfNeeded);
  const size_t learned = ForEachOwned(marked, [&](Relation table) {
    LearnTableOrNoteFailure(table);
    AddStatus(table, result);
  });
  ShrinkToBudgets(refreshed);
  if (learned == 0) {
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
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE && ReadMarker(table)) Relearn(table);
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
  for (const Oid id : LockWithPartitions(DatumGetObjectId(Arguments(fcinfo).Get("relation")))) {
    SetMarker(id, std::nullopt);
  }
  PG_RETURN_VOID();
}

UFL_SQL_FUNCTION(ufl_qa_forget_owned) {
  RequireWritable("ufl_qa.forget()");
  RemoveLearners(GetUserId());
  ForEachOwned(MarkedTables(),
               [](Relation table) { SetMarker(RelationGetRelid(table), std::nullopt); });
  EraseOrphans(std::nullopt);  // Left by a drop that no event trigger saw.
  PG_RETURN_VOID();
}

UFL_SQL_FUNCTION(ufl_qa_erase_orphans) {
  RequireWritable("ufl_qa.erase_orphans()");
  EraseOrphans(PG_ARGISNULL(0) ? std::nullopt : std::optional(PG_GETARG_OID(0)));
  PG_RETURN_VOID();
}

}  // namespace ufl::pg
