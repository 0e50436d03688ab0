#include "pg/catalog/freshness.h"

#include <xxhash.h>

#include <algorithm>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/backend/versions.h"
#include "pg/catalog/access.h"
#include "pg/catalog/page_changes.h"

extern "C" {
#include <access/htup_details.h>
#include <access/transam.h>
#include <access/visibilitymap.h>
#include <access/xact.h>
#include <access/xlog.h>
#include <pgstat.h>
#include <storage/lock.h>
#include <utils/pgstat_internal.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostProbes = 64;
constexpr size_t kBytesPerProbe = MaxHeapTuplesPerPage + 32;
constexpr size_t kPagesAfterRewrite = 16;
constexpr size_t kHashedBytes = 128;

std::vector<uint8_t> TagsOf(HeapPage& page, Snapshot snapshot) {
  std::vector<uint8_t> tags;
  for (const HeapTupleData& row : page.VisibleRows(snapshot)) {
    const OffsetNumber offset = ItemPointerGetOffsetNumber(&row.t_self);
    const uint64_t hash = XXH3_64bits_withSeed(
        GETSTRUCT(&row), std::min<size_t>(row.t_len - row.t_data->t_hoff, kHashedBytes),
        uint64_t{offset} << 32 | HeapTupleHeaderGetRawXmin(row.t_data));
    tags.resize(offset);
    tags.back() = 1 + hash % 255;
  }
  return tags;
}

size_t ChangedOnPage(Relation table, BlockNumber pages, const stored::Probe& probe,
                     Snapshot snapshot) {
  std::vector<uint8_t> now;
  if (probe.block() < pages) {
    HeapPage page(table, probe.block());
    if (probe.settled_at() != InvalidXLogRecPtr && page.SettledAt() == probe.settled_at()) return 0;
    now = TagsOf(page, snapshot);
  }
  const flatbuffers::Vector<uint8_t>& then = *probe.tags();
  now.resize(std::max<size_t>(now.size(), then.size()));
  size_t changed = 0;
  for (size_t i = 0; i < now.size(); ++i) changed += now[i] != (i < then.size() ? then[i] : 0);
  return changed;
}

BlockNumber AllVisiblePages(Relation table) {
  BlockNumber pages = 0;
  Call([&] { visibilitymap_count(table, &pages, nullptr); });
  return pages;
}

// May longjmp.
bool HasOtherWriters(Relation table) {
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, table->rd_lockInfo.lockRelId.dbId, RelationGetRelid(table));
  int writers = 0;
  GetLockConflicts(&tag, ShareLock, &writers);
  return writers > 0;
}

uint64_t NextTransaction() {
  return Call([] { return U64FromFullTransactionId(ReadNextFullTransactionId()); });
}

// What this backend has yet to report. May longjmp.
int64_t PendingWrites(Oid table) {
  const PgStat_TableStatus* pending = find_tabstat_entry(table);
  if (pending == nullptr) return 0;
  int64_t writes = WrittenRows(*pending);
  for (const auto* open = pending->trans; open != nullptr; open = open->upper) {
    writes += open->tuples_inserted + open->tuples_updated + open->tuples_deleted;
  }
  return writes;
}

// The usual way to these figures gives those that the transaction saw first. May longjmp.
int64_t ReportedWrites(Oid table) {
  PgStat_EntryRef* entry =
      pgstat_get_entry_ref(PGSTAT_KIND_RELATION, MyDatabaseId, table, false, nullptr);
  if (entry == nullptr) return 0;
  pgstat_lock_entry_shared(entry, false);
  const PgStat_StatTabEntry& done = As<PgStatShared_Relation>(entry->shared_stats)->stats;
  const int64_t writes = done.tuples_inserted + done.tuples_updated + done.tuples_deleted;
  pgstat_unlock_entry(entry);
  return writes;
}

int64_t Writes(Oid table) {
  return Call([&] { return PendingWrites(table) + ReportedWrites(table); });
}

// Whether learning may have seen changes that are hidden from a transaction's lasting snapshot.
bool IsNewerThan(const stored::Baseline& baseline, Snapshot snapshot) {
  // The second test keeps a very old number from wrapping around into the future.
  return IsolationUsesXactSnapshot() &&
         TransactionIdPrecedesOrEquals(snapshot->xmin, baseline.horizon()) &&
         TransactionIdPrecedesOrEquals(baseline.horizon(),
                                       Call([] { return ReadNextTransactionId(); }));
}

// A crash empties an unlogged table, and leaves it its file.
bool HasAnOldRow(Relation table, const stored::Baseline& baseline) {
  const BlockNumber pages = std::min(PageCount(table), baseline.pages());
  for (const BlockNumber block : SpreadPages(pages, kPagesAfterRewrite)) {
    HeapPage page(table, block);
    for (const HeapTupleData& row : page.VisibleRows(SnapshotAny)) {
      const TransactionId writer = HeapTupleHeaderGetRawXmin(row.t_data);
      if (TransactionIdPrecedes(writer, baseline.next_transaction())) return true;
    }
  }
  return false;
}

}  // namespace

Outset ReadOutset(Relation table) {
  const XLogRecPtr position = RelationNeedsWAL(table) ? GetXLogInsertRecPtr() : InvalidXLogRecPtr;
  return {Writes(RelationGetRelid(table)), position, Call([&] { return HasOtherWriters(table); })};
}

int64_t CountWrites(Oid table) { return Writes(table); }

XLogRecPtr SettledAt(std::span<const Oid> tables) {
  XLogRecPtr earliest = GetXLogInsertRecPtr();
  for (const Oid table : tables) {
    const Outset outset = ReadOutset(OpenRelation(table, NoLock).get());
    if (outset.has_other_writers || outset.position == InvalidXLogRecPtr)
      earliest = InvalidXLogRecPtr;
  }
  return earliest;
}

int64_t CountReportedWrites(Oid table) {
  return Call([&] { return ReportedWrites(table); });
}

int64_t WritesSince(Oid table, const stored::Baseline& baseline) {
  const int64_t writes = Writes(table);
  if (writes >= baseline.writes()) return writes - baseline.writes();
  // The learner has yet to report its own, or a crash or a reset has set the counters to 0.
  return writes >= baseline.reported_writes() ? writes - baseline.reported_writes() : writes;
}

flatbuffers::Offset<stored::Baseline> RecordBaseline(flatbuffers::FlatBufferBuilder& out,
                                                     Relation table, BlockNumber pages,
                                                     const Outset& outset, Snapshot snapshot,
                                                     size_t bytes) {
  // Nothing here shows a change to rows that are elsewhere.
  if (IsForeign(table)) {
    const auto no_probes = out.CreateVector(std::vector<flatbuffers::Offset<stored::Probe>>());
    return stored::CreateBaseline(out, FileOf(table), 0, 0, 0, 0, no_probes);
  }
  std::vector<flatbuffers::Offset<stored::Probe>> probes;
  for (const BlockNumber block :
       SpreadPages(pages, std::clamp<size_t>(bytes / kBytesPerProbe, 4, kMostProbes))) {
    HeapPage page(table, block);
    const XLogRecPtr settled_at = page.SettledAt();
    const std::vector<uint8_t> tags = TagsOf(page, snapshot);
    probes.push_back(stored::CreateProbeDirect(out, block, settled_at, &tags));
  }
  // A snapshot's xmax can lie past this transaction, which may yet write other rows.
  const TransactionId own = GetTopTransactionIdIfAny();
  const TransactionId horizon =
      TransactionIdIsValid(own) && TransactionIdPrecedes(own, snapshot->xmax) ? own
                                                                              : snapshot->xmax;
  const int64_t reported = Call([&] { return ReportedWrites(RelationGetRelid(table)); });
  const TableEnd end = FindEnd(table, pages);
  const uint64_t next = NextTransaction();
  const uint64_t oldest_running = next - (static_cast<TransactionId>(next) - snapshot->xmin);
  return stored::CreateBaselineDirect(
      out, FileOf(table), horizon, pages, AllVisiblePages(table), outset.writes, &probes, reported,
      outset.position, outset.has_other_writers ? InvalidXLogRecPtr : outset.position,
      oldest_running, own, snapshot->curcid, end.used_pages, end.last_places,
      static_cast<TransactionId>(next));
}

bool WasRewritten(Relation table, const stored::Baseline& baseline) {
  return FileOf(table) != baseline.file();
}

bool CanBoundChanges(Relation table, const stored::Baseline& baseline, Snapshot snapshot) {
  return !WasRewritten(table, baseline) && !IsNewerThan(baseline, snapshot) &&
         baseline.used_pages() > 0 && NextTransaction() - baseline.oldest_running() <= INT32_MAX;
}

bool HoldsLearnedRows(Relation table, const stored::Baseline& baseline) {
  const bool is_unlogged = table->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED;
  if (is_unlogged && RecoveryInProgress()) return false;
  if (!WasRewritten(table, baseline)) return !is_unlogged || HasAnOldRow(table, baseline);
  if (!IsHeap(table)) return false;
  // A row that is moved keeps the number of the transaction that wrote it, even when frozen.
  int older_less_newer = 0;
  for (const BlockNumber block : SpreadPages(PageCount(table), kPagesAfterRewrite)) {
    HeapPage page(table, block);
    for (const HeapTupleData& row : page.VisibleRows(SnapshotAny)) {
      const TransactionId writer = HeapTupleHeaderGetRawXmin(row.t_data);
      older_less_newer += TransactionIdPrecedes(writer, baseline.horizon()) ? 1 : -1;
    }
  }
  return older_less_newer > 0;
}

double ChangedRows(Relation table, const stored::Description& description, Snapshot snapshot) {
  const stored::Baseline& baseline = *description.baseline();
  const BlockNumber pages = PageCount(table);
  const double learned_pages = baseline.pages();
  const double rows_per_page = description.table_rows() / learned_pages;

  double on_pages = std::max(pages - learned_pages, 0.0) * rows_per_page;
  for (const stored::Probe* probe : *baseline.probes()) {
    on_pages += static_cast<double>(ChangedOnPage(table, pages, *probe, snapshot)) * learned_pages /
                baseline.probes()->size();
  }
  const auto counted = static_cast<double>(WritesSince(RelationGetRelid(table), baseline));
  const double touched_pages =
      static_cast<double>(baseline.all_visible_pages()) - AllVisiblePages(table);
  // A page that is no longer all-visible has at least one changed row. If the counters don't show
  // even those, they lag or are missing, and every row on those pages may have changed.
  const double unreported = touched_pages > counted ? touched_pages * rows_per_page : 0;
  return std::max({on_pages, counted, unreported});
}

}  // namespace ufl::pg
