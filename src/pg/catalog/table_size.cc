#include <algorithm>
#include <cmath>

#include "pg/catalog/description.h"

#include "pg/backend/boundary.h"
#include "pg/backend/versions.h"
#include "pg/catalog/table_size.h"
#include "pg/query/heap_page.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/visibilitymap.h>
#include <access/xact.h>
#include <catalog/indexing.h>
#include <storage/lmgr.h>
#include <storage/procarray.h>
#include <utils/fmgroids.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

constexpr double kStandardErrors = 2;
constexpr double kTolerance = 0.01;

bool IsKnown(const FormData_pg_class& known, const stored::Description& learned) {
  if (known.reltuples < 0 || known.relpages <= 0) return false;
  const double believed = double{known.reltuples} / known.relpages * learned.baseline()->pages();
  return std::abs(believed - learned.table_rows()) <=
         std::max(kStandardErrors * learned.table_rows_error(), kTolerance * learned.table_rows());
}

// A GRANT changes the table's row in pg_class without a lock on the table, and writing there would
// wait for its transaction.
bool IsBeingRedefined(Oid table) {
  const OpenRelation classes(RelationRelationId, AccessShareLock);
  return Call([&] {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    SysScanDesc scan = systable_beginscan(classes.get(), ClassOidIndexId, true, nullptr, 1, &key);
    HeapTuple row = systable_getnext(scan);
    const TransactionId writer = HeapTupleHeaderGetUpdateXid(row->t_data);
    systable_endscan(scan);
    return TransactionIdIsValid(writer) && !TransactionIdIsCurrentTransactionId(writer) &&
           TransactionIdIsInProgress(writer);
  });
}

// May longjmp.
void RecordUntilRollback(Relation table, BlockNumber pages, double rows, BlockNumber visible) {
  Relation classes = table_open(RelationRelationId, RowExclusiveLock);
  HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(table)));
  auto& entry = *As<FormData_pg_class>(GETSTRUCT(row));
  entry.relpages = static_cast<int32>(pages);
  entry.reltuples = static_cast<float4>(rows);
  entry.relallvisible = static_cast<int32>(visible);
  CatalogTupleUpdate(classes, &row->t_self, row);
  table_close(classes, RowExclusiveLock);
}

// ANALYZE's way holds up no GRANT, but outlasts a rollback. So it is not for a size that counts
// this transaction's own writes. May longjmp.
void Record(Relation table, BlockNumber pages, double rows) {
  BlockNumber visible = 0;
  BlockNumber frozen = 0;
  visibilitymap_count(table, &visible, &frozen);
  if (CheckRelationLockedByMe(table, RowExclusiveLock, false)) {
    RecordUntilRollback(table, pages, std::round(rows), visible);
  } else {
    RecordSize(table, pages, std::round(rows), visible, frozen);
  }
  CommandCounterIncrement();
}

}  // namespace

void RecordLearnedSize(Relation table) {
  const std::optional<Description> learned = Description::Read(RelationGetRelid(table));
  if (!IsHeap(table) || !learned || !learned->has_model() || IsKnown(*table->rd_rel, **learned))
    return;
  if (IsBeingRedefined(RelationGetRelid(table))) {
    return Report(WARNING, "could not record the size of " + Quoted(RelationGetRelationName(table)),
                  "Another transaction is changing its privileges or its definition.",
                  "ANALYZE it, or its estimates stay on a wrong scale.");
  }
  Call([&] { Record(table, (*learned)->baseline()->pages(), (*learned)->table_rows()); });
}

}  // namespace ufl::pg
