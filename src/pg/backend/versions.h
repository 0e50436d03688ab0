#pragma once

// One spelling for each call that differs between PostgreSQL 15, 16, 17 and 18. Whatever calls the
// server here may longjmp.

#include "pg/backend/server.h"

extern "C" {
#include <catalog/pg_class.h>
#include <commands/vacuum.h>
#include <executor/executor.h>
#include <optimizer/optimizer.h>
#include <optimizer/paths.h>
#include <optimizer/prep.h>
#include <parser/parse_relation.h>
#include <pgstat.h>
#include <rewrite/rewriteManip.h>
#include <storage/bufmgr.h>
#include <utils/acl.h>
#include <utils/jsonfuncs.h>
#include <utils/regproc.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

// Picks the first argument on that major version and later ones.
#if PG_VERSION_NUM >= 160000
#define UFL_SINCE_16(now, before) now
#else
#define UFL_SINCE_16(now, before) before
#endif
#if PG_VERSION_NUM >= 170000
#define UFL_SINCE_17(now, before) now
#else
#define UFL_SINCE_17(now, before) before
#endif
#if PG_VERSION_NUM >= 180000
#define UFL_SINCE_18(now, before) now
#else
#define UFL_SINCE_18(now, before) before
#endif

// Each of these uses some of its parameters on only some versions.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

namespace ufl::pg {

// Privileges

// Of one level of a query.
inline void CheckPrivileges(const Query* query) {
#if PG_VERSION_NUM >= 160000
  ExecCheckPermissions(query->rtable, query->rteperminfos, true);
#else
  ExecCheckRTPerms(query->rtable, true);
#endif
}

inline void CheckPrivileges(const PlannedStmt* plan) {
  UFL_SINCE_16(ExecCheckPermissions(plan->rtable, plan->permInfos, true),
               ExecCheckRTPerms(plan->rtable, true));
}

// The owner of the view through which the query reads a table. InvalidOid for the current user.
inline Oid CheckedAs(const Query* query, const RangeTblEntry* table) {
#if PG_VERSION_NUM >= 160000
  if (table->perminfoindex == 0) return InvalidOid;
  return getRTEPermissionInfo(query->rteperminfos, const_cast<RangeTblEntry*>(table))->checkAsUser;
#else
  return table->checkAsUser;
#endif
}

inline bool OwnsRelation(Oid relation, Oid role) {
  return UFL_SINCE_16(object_ownercheck(RelationRelationId, relation, role),
                      pg_class_ownercheck(relation, role));
}

// Parse trees

// The view that a rewritten subquery stands for, if any.
inline Oid ViewBehind(const RangeTblEntry* entry) {
  if (entry->rtekind != RTE_SUBQUERY) return InvalidOid;
#if PG_VERSION_NUM >= 160000
  return entry->relid;
#else
  // A view's query begins with two entries for the view itself.
  const List* entries = entry->subquery->rtable;
  const auto* first = entries == NIL ? nullptr : As<RangeTblEntry>(linitial(entries));
  const bool is_view = first != nullptr && first->rtekind == RTE_RELATION &&
                       first->relkind == RELKIND_VIEW && !first->inFromCl;
  return is_view ? first->relid : InvalidOid;
#endif
}

// From version 18, outputs name their GROUP BY expressions through an entry of its own.
inline List* GroupedExpressions(const RangeTblEntry* entry) {
  return UFL_SINCE_18(entry->groupexprs, NIL);
}

// For a query that no longer groups: puts those expressions back into its outputs.
inline void DissolveGroupEntry(Query* query) {
#if PG_VERSION_NUM >= 180000
  if (!query->hasGroupRTE) return;
  query->targetList = As<List>(flatten_group_exprs(nullptr, query, As<Node>(query->targetList)));
  query->hasGroupRTE = false;
  query->rtable = list_delete_last(query->rtable);
#endif
}

// Appends the range table of `from`, with its privileges to check.
inline void AppendRangeTable(Query* to, Query* from) {
#if PG_VERSION_NUM >= 160000
  CombineRangeTables(&to->rtable, &to->rteperminfos, from->rtable, from->rteperminfos);
#else
  to->rtable = list_concat(to->rtable, from->rtable);
#endif
}

inline void ExpandEntry(RangeTblEntry* entry, int index, bool with_dropped, List** names,
                        List** columns) {
  UFL_SINCE_18(expandRTE(entry, index, 0, VAR_RETURNING_DEFAULT, -1, with_dropped, names, columns),
               expandRTE(entry, index, 0, -1, with_dropped, names, columns));
}

// Puts `outputs` in place of the columns of the entry at `index`. Only a whole row needs `entry`.
inline Node* ReplaceColumns(Node* tree, int index, RangeTblEntry* entry, List* outputs) {
  constexpr auto kOtherwise = REPLACEVARS_REPORT_ERROR;
  return UFL_SINCE_18(
      ReplaceVarsFromTargetList(tree, index, 0, entry, outputs, 0, kOtherwise, 0, nullptr),
      ReplaceVarsFromTargetList(tree, index, 0, entry, outputs, kOtherwise, 0, nullptr));
}

inline Node* WithoutJoinAliases(Query* query, Node* tree) {
  return UFL_SINCE_16(flatten_join_alias_vars(nullptr, query, tree),
                      flatten_join_alias_vars(query, tree));
}

inline Bitmapset* EntriesInJoinTree(Node* tree, bool with_joins) {
  return UFL_SINCE_16(get_relids_in_jointree(tree, with_joins, with_joins),
                      get_relids_in_jointree(tree, with_joins));
}

// From version 16 a column lists the outer joins that may have padded it.
inline void SetPaddingJoins(Var* column, const Bitmapset* joins) {
  UFL_SINCE_16(column->varnullingrels = bms_copy(joins), );
}

inline bool IsOrderingOperator(Oid operator_id) {
  return UFL_SINCE_18(get_op_index_interpretation, get_op_btree_interpretation)(operator_id) != NIL;
}

inline List* ParseQualifiedName(const char* text) {
  return UFL_SINCE_16(stringToQualifiedNameList(text, nullptr), stringToQualifiedNameList(text));
}

// Plans

inline void RunToEnd(QueryDesc* run) {
  UFL_SINCE_18(ExecutorRun(run, ForwardScanDirection, 0),
               ExecutorRun(run, ForwardScanDirection, 0, true));
}

// From version 16 the members of a join include the outer joins in it.
inline Relids WithoutOuterJoins(const PlannerInfo* root, Relids members) {
  return UFL_SINCE_16(bms_difference(members, root->outer_join_rels), members);
}

inline Relids WithOuterJoin(Relids members, const SpecialJoinInfo* join) {
  return UFL_SINCE_16(join->ojrelid != 0 ? bms_add_member(members, join->ojrelid) : members,
                      members);
}

// From version 16 an outer join's clause has a copy for each order in which it may be joined.
inline bool IsVariantOfClause(const RestrictInfo* clause) {
  return UFL_SINCE_16(clause->is_clone, false);
}

inline List* ImpliedEqualities(PlannerInfo* root, Relids both, Relids outer, RelOptInfo* inner,
                               SpecialJoinInfo* join) {
  return UFL_SINCE_16(generate_join_implied_equalities(root, both, outer, inner, join),
                      generate_join_implied_equalities(root, both, outer, inner));
}

inline bool PrunesWhileRunning(const Append* append) {
  return UFL_SINCE_18(append->part_prune_index >= 0, append->part_prune_info != nullptr);
}

inline List* ImpliedEqualities(PlannerInfo* root, Relids joined, Relids outer, RelOptInfo* inner) {
  return UFL_SINCE_16(generate_join_implied_equalities(root, joined, outer, inner, nullptr),
                      generate_join_implied_equalities(root, joined, outer, inner));
}

// A hash table of whole virtual rows, each with room for a number.
inline TupleHashTable NewRowTable(TupleDesc row, AttrNumber* columns, const Oid* equalities,
                                  FmgrInfo* hashes, Oid* collations, MemoryContext kept,
                                  MemoryContext scratch) {
  constexpr int kBuckets = 1024;
  return UFL_SINCE_18(
      BuildTupleHashTable(nullptr, row, &TTSOpsVirtual, row->natts, columns, equalities, hashes,
                          collations, kBuckets, sizeof(Datum), kept, kept, scratch, false),
      BuildTupleHashTableExt(nullptr, row, row->natts, columns, equalities, hashes, collations,
                             kBuckets, 0, kept, kept, scratch, false));
}

inline Datum& NumberIn(TupleHashTable table, TupleHashEntry entry) {
  return *As<Datum>(UFL_SINCE_18(TupleHashEntryGetAdditional(table, entry), &entry->additional));
}

// Tables

inline Oid FileOf(Relation table) {
  return UFL_SINCE_16(table->rd_locator.relNumber, table->rd_node.relNode);
}

// False after SET STATISTICS 0, and for a column that is dropped or not stored.
inline bool IsAnalyzed(Oid table, const FormData_pg_attribute& column) {
  if (column.attisdropped) return false;
#if PG_VERSION_NUM >= 170000
  if (column.attgenerated == 'v') return false;
  HeapTuple row = SearchSysCacheAttNum(table, column.attnum);
  bool is_default = false;
  const Datum target = SysCacheGetAttr(ATTNUM, row, Anum_pg_attribute_attstattarget, &is_default);
  ReleaseSysCache(row);
  return is_default || DatumGetInt16(target) != 0;
#else
  return column.attstattarget != 0;
#endif
}

inline bool IsAnalyzed(Relation table, const FormData_pg_attribute& column) {
  return IsAnalyzed(RelationGetRelid(table), column);
}

inline void RefuseOldSnapshot(Snapshot snapshot, Relation table, Page page) {
  UFL_SINCE_17(, TestForOldSnapshot(snapshot, table, page));
}

// In pg_class, in place, as ANALYZE does inside a transaction.
inline void RecordSize(Relation table, BlockNumber pages, double rows, BlockNumber visible,
                       BlockNumber frozen) {
  UFL_SINCE_18(
      vac_update_relstats(table, pages, rows, visible, frozen, true, 0, 0, nullptr, nullptr, true),
      vac_update_relstats(table, pages, rows, visible, true, 0, 0, nullptr, nullptr, true));
}

inline void PauseAsAnalyzeDoes() { UFL_SINCE_18(vacuum_delay_point(true), vacuum_delay_point()); }

inline bool HoldsLock(const LOCKTAG& lock, LOCKMODE mode) {
  return UFL_SINCE_17(LockHeldByMe(&lock, mode, false), LockHeldByMe(&lock, mode));
}

// Statistics of activity

// Those of transactions that have ended.
inline int64 WrittenRows(const PgStat_TableStatus& status) {
#if PG_VERSION_NUM >= 160000
  return status.counts.tuples_inserted + status.counts.tuples_updated +
         status.counts.tuples_deleted;
#else
  return status.t_counts.t_tuples_inserted + status.t_counts.t_tuples_updated +
         status.t_counts.t_tuples_deleted;
#endif
}

inline void CountScannedRows(Relation table, int64 rows) {
  if (!pgstat_should_count_relation(table)) return;
  table->pgstat_info->UFL_SINCE_16(counts.tuples_returned, t_counts.t_tuples_returned) += rows;
}

// Pins a shared buffer if it holds that block, and counts the hit as an ordinary read does.
inline bool PinIfThere(Relation table, BlockNumber block, Buffer buffer) {
  if (!ReadRecentBuffer(UFL_SINCE_16(table->rd_locator, table->rd_node), MAIN_FORKNUM, block,
                        buffer))
    return false;
  pgstat_count_buffer_read(table);
  pgstat_count_buffer_hit(table);
#if PG_VERSION_NUM >= 180000
  pgstat_count_io_op(IOOBJECT_RELATION, IOCONTEXT_NORMAL, IOOP_HIT, 1, 0);
#elif PG_VERSION_NUM >= 160000
  pgstat_count_io_op(IOOBJECT_RELATION, IOCONTEXT_NORMAL, IOOP_HIT);
#endif
  return true;
}

// From 1 to pgstat_fetch_stat_numbackends().
inline const LocalPgBackendStatus* BackendAt(int position) {
  return UFL_SINCE_16(pgstat_get_local_beentry_by_index, pgstat_fetch_stat_local_beentry)(position);
}

// JSON

inline JsonLexContext* LexJson(text* json) {
  return UFL_SINCE_17(makeJsonLexContext(nullptr, json, true), makeJsonLexContext(json, true));
}

// What a parser's callback returns to go on.
inline auto JsonGoesOn() { return UFL_SINCE_16(JSON_SUCCESS, ); }

}  // namespace ufl::pg

// NOLINTEND(misc-unused-parameters)
#pragma GCC diagnostic pop
