// The functions behind a marker, through which the planner and ANALYZE reach this library.

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/backend/versions.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/marker.h"

extern "C" {
#include <catalog/partition.h>
#include <catalog/pg_inherits.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <nodes/supportnodes.h>
#include <storage/lmgr.h>
#include <tcop/deparse_utility.h>
#include <utils/backend_status.h>
}

namespace ufl::pg {
namespace {

bool HoldsLockOn(Oid table, LOCKMODE mode) {
  LOCKTAG lock;
  SET_LOCKTAG_RELATION(lock, MyDatabaseId, table);
  return HoldsLock(lock, mode);
}

// Without track_activities: ANALYZE holds the table open, under its own lock.
Oid FindOpenLockedTable() {
  for (const Oid id : MarkedTables()) {
    if (!HoldsLockOn(id, ShareUpdateExclusiveLock)) continue;
    if (const OpenRelation table(id, NoLock); table && table.get()->rd_refcnt > 1) return id;
  }
  return InvalidOid;
}

// A typanalyze function is not told the table. InvalidOid in a parent's second pass, which is over
// its children's rows.
Oid TableUnderAnalysis() {
  if (MyBEEntry == nullptr || MyBEEntry->st_progress_command != PROGRESS_COMMAND_ANALYZE) {
    return FindOpenLockedTable();
  }
  const bool over_children = MyBEEntry->st_progress_param[PROGRESS_ANALYZE_CHILD_TABLES_TOTAL] > 0;
  return over_children ? InvalidOid : MyBEEntry->st_progress_command_target;
}

void LearnTableUnderAnalysis() {
  const Oid id = TableUnderAnalysis();
  if (!OidIsValid(id)) return;
  const OpenRelation table(id, NoLock);
  if (!table || RelationUsesLocalBuffers(table.get()) || !ReadMarker(table.get())) return;
  Relearn(table.get());
}

// The command keeps only its name, and the user's search path is gone by now. But it has locked no
// other partition, save the default one.
Oid FindAttached(Oid parent, const PartitionCmd& command) {
  const Oid fallback = Call([&] { return get_default_partition_oid(parent); });
  if (command.bound->is_default) return fallback;
  List* partitions = Call([&] { return find_inheritance_children(parent, NoLock); });
  for (int i = 0; i < list_length(partitions); ++i) {
    const Oid id = list_nth_oid(partitions, i);
    if (id == fallback || !HoldsLockOn(id, AccessExclusiveLock)) continue;
    const char* name = Call([&] { return get_rel_name(id); });
    if (name != nullptr && strcmp(name, command.name->relname) == 0) return id;
  }
  return InvalidOid;
}

// The statistics stay invalid, so that ANALYZE stores none.
void ComputeStatistics(VacAttrStats*, AnalyzeAttrFetchFunc, int, double) {
  if (EnterIfMemoryAllows([] { ReleasingOnFailure([] { LearnTableUnderAnalysis(); }); })) return;
  ereport(WARNING, errmsg("could not learn the table: out of memory"));
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_marker) { PG_RETURN_BOOL(true); }

// Folding the call here spares users the right to execute it.
UFL_SQL_FUNCTION(ufl_qa_marker_support) {
  auto* request = As<SupportRequestSimplify>(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestSimplify)) PG_RETURN_POINTER(nullptr);
  PG_RETURN_POINTER(Call([&] {
    return makeConst(request->fcall->funcresulttype, -1, InvalidOid, 1, BoolGetDatum(true), false,
                     true);
  }));
}

UFL_SQL_FUNCTION(ufl_qa_attached_by) {
  const auto* command = As<CollectedCommand>(PG_GETARG_POINTER(0));
  if (command->type != SCT_AlterTable) PG_RETURN_NULL();
  for (const CollectedATSubcmd* step : Each<CollectedATSubcmd>(command->d.alterTable.subcmds)) {
    const auto* change = As<AlterTableCmd>(step->parsetree);
    if (change->subtype != AT_AttachPartition) continue;
    PG_RETURN_OID(FindAttached(command->d.alterTable.objectId, *As<PartitionCmd>(change->def)));
  }
  PG_RETURN_NULL();
}

UFL_SQL_FUNCTION(ufl_qa_mark_analyze) {
  auto* statistics = As<VacAttrStats>(PG_GETARG_POINTER(0));
  // Someone's column of this type is no marker.
  if (statistics->tupattnum != InvalidAttrNumber) PG_RETURN_BOOL(false);
  statistics->compute_stats = ComputeStatistics;
  statistics->minrows = 1;
  PG_RETURN_BOOL(true);
}

}  // namespace ufl::pg
