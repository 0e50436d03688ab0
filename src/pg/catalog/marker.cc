#include "pg/catalog/marker.h"

#include <array>
#include <initializer_list>

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/catalog/store.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/dependency.h>
#include <catalog/indexing.h>
#include <catalog/namespace.h>
#include <catalog/pg_language_d.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_statistic_ext.h>
#include <commands/defrem.h>
#include <executor/spi.h>
#include <storage/lmgr.h>
#include <storage/procarray.h>
#include <utils/backend_status.h>
#include <utils/inval.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// Only a superuser can make a function in C, so nobody can pass for the extension once it is gone.
// InvalidOid unless it is ufl_qa.marker. May longjmp.
Oid OwnerIfMarker(HeapTuple row) {
  if (!HeapTupleIsValid(row)) return InvalidOid;
  const auto* function = As<FormData_pg_proc>(GETSTRUCT(row));
  const bool is_marker = function->prolang == ClanguageId &&
                         strcmp(NameStr(function->proname), "marker") == 0 &&
                         function->pronamespace == get_namespace_oid("ufl_qa", true);
  const Oid owner = is_marker ? function->proowner : InvalidOid;
  ReleaseSysCache(row);
  return owner;
}

Oid FindExtensionOwner() {
  const Oid schema = OwnSchema();
  return Call([&] {
    const Oid argument = TEXTOID;
    return OwnerIfMarker(SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum("marker"),
                                         PointerGetDatum(buildoidvector(&argument, 1)),
                                         ObjectIdGetDatum(schema)));
  });
}

// The call of ufl_qa.marker, if this statistics object is a marker. May longjmp.
FuncExpr* CallIn(Oid statistics) {
  HeapTuple row = SearchSysCache1(STATEXTOID, ObjectIdGetDatum(statistics));
  if (!HeapTupleIsValid(row)) return nullptr;
  bool is_null = false;
  const Datum tree = SysCacheGetAttr(STATEXTOID, row, Anum_pg_statistic_ext_stxexprs, &is_null);
  List* expressions = is_null ? NIL : As<List>(stringToNode(TextDatumGetCString(tree)));
  ReleaseSysCache(row);
  if (list_length(expressions) != 1) return nullptr;
  auto* call = As<FuncExpr>(linitial(expressions));
  if (!IsA(call, FuncExpr) || list_length(call->args) != 1) return nullptr;
  const Oid owner = OwnerIfMarker(SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid)));
  return OidIsValid(owner) ? call : nullptr;
}

// May longjmp.
const Const* OptionsOf(Oid statistics) {
  const FuncExpr* call = CallIn(statistics);
  if (call == nullptr) return nullptr;
  const auto* options = As<Const>(linitial(call->args));
  return IsA(options, Const) && !options->constisnull ? options : nullptr;
}

// Edits a statistics object of `table` in place. May longjmp.
void Rewrite(Oid table, Oid statistics, Node* expression,
             FunctionRef<void(FormData_pg_statistic_ext&)> edit) {
  int column = Anum_pg_statistic_ext_stxexprs;
  Datum tree = CStringGetTextDatum(nodeToString(lappend(NIL, expression)));
  bool is_null = false;
  Relation catalog = table_open(StatisticExtRelationId, RowExclusiveLock);
  HeapTuple row = heap_modify_tuple_by_cols(SearchSysCacheCopy1(STATEXTOID, statistics),
                                            RelationGetDescr(catalog), 1, &column, &tree, &is_null);
  edit(*As<FormData_pg_statistic_ext>(GETSTRUCT(row)));
  CatalogTupleUpdate(catalog, &row->t_self, row);
  table_close(catalog, RowExclusiveLock);
  CacheInvalidateRelcacheByRelid(table);
  CommandCounterIncrement();
}

void ChangeOptions(Oid table, Oid marker, const std::string& options) {
  const Datum text = TextDatum(options);
  Call([&] {
    FuncExpr* call = CallIn(marker);
    As<Const>(linitial(call->args))->constvalue = text;
    Rewrite(table, marker, As<Node>(call), [](FormData_pg_statistic_ext&) {});
  });
}

// May longjmp.
void Drop(Oid marker) {
  const ObjectAddress object{StatisticExtRelationId, marker, 0};
  performDeletion(&object, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
}

// The planner lists a table's statistics objects and then looks each up, and fails if one was
// dropped in between. The only lock against that would block readers, and cancel those of a
// standby. So this empties the marker and moves it to the store, which no query reads.
void Retire(Oid table, Oid marker) {
  const OpenRelation store(StoreRelation(), RowExclusiveLock);
  const Oid schema = OwnSchema();
  Call([&] {
    const ObjectAddress object{StatisticExtRelationId, marker, 0};
    const ObjectAddress home{RelationRelationId, RelationGetRelid(store.get()), 0};
    const char* name = psprintf("forgotten_%u_%u", marker, GetTopTransactionId());
    for (const bool inherited : {false, true}) RemoveStatisticsDataById(marker, inherited);
    deleteDependencyRecordsFor(StatisticExtRelationId, marker, false);
    recordDependencyOn(&object, &home, DEPENDENCY_AUTO);
    CacheInvalidateRelcache(store.get());
    Rewrite(table, marker, makeBoolConst(true, false), [&](FormData_pg_statistic_ext& row) {
      row.stxrelid = home.objectId;
      row.stxnamespace = schema;
      namestrcpy(&row.stxname, name);
    });
  });
}

// Whether every query that may have listed it has ended. May longjmp.
bool IsLongRetired(Oid marker, TransactionId oldest_snapshot) {
  HeapTuple row = SearchSysCache1(STATEXTOID, ObjectIdGetDatum(marker));
  if (!HeapTupleIsValid(row)) return false;
  const TransactionId retired_by = HeapTupleHeaderGetXmin(row->t_data);
  ReleaseSysCache(row);
  return TransactionIdPrecedes(retired_by, oldest_snapshot);
}

void DropRetiredMarkers() {
  const OpenRelation store(StoreRelation(), AccessShareLock);
  Call([&] {
    // Dropping one takes this lock.
    if (RelationGetStatExtList(store.get()) == NIL ||
        !ConditionalLockRelation(store.get(), ShareUpdateExclusiveLock)) {
      return;
    }
    const TransactionId oldest_snapshot = GetOldestNonRemovableTransactionId(store.get());
    const List* retired = RelationGetStatExtList(store.get());
    for (int i = 0; i < list_length(retired); ++i) {
      if (IsLongRetired(list_nth_oid(retired, i), oldest_snapshot)) Drop(list_nth_oid(retired, i));
    }
    UnlockRelation(store.get(), ShareUpdateExclusiveLock);
  });
}

// Runs a SELECT of ours as the extension's owner and under the latest snapshot, with an oid as $1
// and a text as $2. Returns the oids in its first column, if it is a query for them.
std::vector<Oid> RunAsOwner(const char* sql, Oid oid = InvalidOid,
                            const std::optional<std::string>& text = std::nullopt) {
  const Oid owner = FindExtensionOwner();
  if (!OidIsValid(owner)) throw Error(ErrorKind::kInternal, "ufl_qa.marker is missing");
  std::vector<Oid> oids;
  RunAs(owner, [&] {
    std::array<Oid, 2> types{OIDOID, TEXTOID};
    std::array<Datum, 2> values{ObjectIdGetDatum(oid), TextDatum(text.value_or(""))};
    const int outcome = Call([&] {
      SPI_connect();
      CommandCounterIncrement();
      PushCopiedSnapshot(GetLatestSnapshot());
      const int code =
          SPI_execute_with_args(sql, 2, types.data(), values.data(), text ? "  " : " n", true, 0);
      PopActiveSnapshot();
      return code;
    });
    if (outcome < 0) throw Error(ErrorKind::kInternal, SPI_result_code_string(outcome));
    for (uint64_t i = 0; outcome == SPI_OK_SELECT && i < SPI_processed; ++i) {
      bool is_null = false;
      oids.push_back(SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null));
    }
    Call([] { SPI_finish(); });
  });
  return oids;
}

// Unlike SQL, this sees those that are newer than the transaction's snapshot.
std::vector<Oid> MarkersOf(Oid id) {
  List* all = NIL;
  if (const OpenRelation table(id, NoLock); table) {
    all = Call([&] { return RelationGetStatExtList(table.get()); });
  }
  std::vector<Oid> markers;
  for (int i = 0; i < list_length(all); ++i) {
    if (ReadMarkerObject(list_nth_oid(all, i))) markers.push_back(list_nth_oid(all, i));
  }
  return markers;
}

// Whether no query is likely to be planned on any table just now, here or on a standby.
bool IsDatabaseQuiet() {
  constexpr int kMicrosecondsOfQuiet = 50'000;
  constexpr const char* kBusySessions = R"(
    SELECT pid::oid FROM pg_stat_activity
    WHERE CASE backend_type
      WHEN 'walsender' THEN datid IS NULL
      WHEN 'autovacuum worker' THEN false
      ELSE datid = $1 AND pid <> pg_backend_pid()
        AND (state NOT LIKE 'idle%' OR state_change > clock_timestamp() - $2::interval) END)";
  const auto is_quiet = [&] {
    Call([] { pgstat_clear_backend_activity_snapshot(); });
    return RunAsOwner(kBusySessions, MyDatabaseId, std::to_string(kMicrosecondsOfQuiet) + " us")
        .empty();
  };
  if (is_quiet()) return true;
  pg_usleep(kMicrosecondsOfQuiet);
  return is_quiet();
}

bool IsOrphan(Oid table) {
  const OpenRelation relation(table, NoLock);
  return !relation || !ReadMarker(relation.get());
}

}  // namespace

std::optional<std::string> ReadMarker(Relation table) {
  List* statistics = Call([&] { return RelationGetStatExtList(table); });
  for (int i = list_length(statistics); i-- > 0;) {
    const Const* options = Call([&] { return OptionsOf(list_nth_oid(statistics, i)); });
    if (options != nullptr) return std::string(BytesOf(options->constvalue));
  }
  return std::nullopt;
}

std::optional<std::string> ReadMarkerObject(Oid statistics) {
  const Const* options = Call([&] { return OptionsOf(statistics); });
  return options != nullptr ? std::optional<std::string>(BytesOf(options->constvalue))
                            : std::nullopt;
}

void SetMarker(Oid table, const std::string& options) {
  const std::vector<Oid> markers = MarkersOf(table);
  if (markers.size() == 1) return ChangeOptions(table, markers.front(), options);
  for (const Oid marker : markers) Retire(table, marker);
  RunAsOwner("SELECT ufl_qa.set_marker($1, $2)", table, options);
}

void RemoveMarkers(std::span<const Oid> tables) {
  DropRetiredMarkers();
  const bool is_quiet = IsDatabaseQuiet();
  for (const Oid table : tables) {
    for (const Oid marker : MarkersOf(table))
      is_quiet ? Call([&] { Drop(marker); }) : Retire(table, marker);
    EraseStored(table);
  }
}

void RenameMarker(Oid table) { RunAsOwner("SELECT ufl_qa.rename_marker($1)", table); }

std::vector<Oid> MarkedTables() {
  return RunAsOwner("SELECT DISTINCT relation FROM ufl_qa.markers ORDER BY 1");
}

std::vector<Oid> LearnableTables() {
  return RunAsOwner("SELECT relation FROM ufl_qa.learnable_tables ORDER BY 1");
}

void EraseOrphans(std::optional<Oid> only) {
  for (const Oid table : only ? std::vector{*only} : StoredTables()) {
    // Whoever holds the lock is learning the table or dropping it, and leaves no orphan.
    if (!Call([&] { return ConditionalLockRelationOid(table, ShareUpdateExclusiveLock); }))
      continue;
    if (IsOrphan(table) &&
        (ReadSection(table, Section::kDescription) || ReadSection(table, Section::kJoins))) {
      EraseStored(table);
    } else {
      Call([&] { UnlockRelationOid(table, ShareUpdateExclusiveLock); });
    }
  }
}

}  // namespace ufl::pg
