#include "pg/catalog/store.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/catalog/access.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/stratnum.h>
#include <access/xact.h>
#include <catalog/indexing.h>
#include <storage/lmgr.h>
#include <utils/fmgroids.h>
#include <utils/inval.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// The view's columns. Its index has the first three.
enum Field : uint8_t { kSection, kTable, kPart, kGeneration, kTotalBytes, kBytes, kFields };
using Fields = std::array<Datum, kFields>;

struct PartRange {
  int first = 0;
  int last = INT32_MAX;
};

Oid OwnRelation(const char* name) {
  const Oid schema = OwnSchema();
  const Oid relation = Call([&] { return get_relname_relid(name, schema); });
  if (!OidIsValid(relation)) {
    throw Error(ErrorKind::kInternal, std::string("ufl_qa.") + name + " is missing");
  }
  return relation;
}

// Visits a section's rows in order, of one table or of all. SnapshotSelf is the one snapshot that
// is never older than an invalidation, and that parallel workers and serializable readers can use.
void Scan(Relation store, Section section, std::optional<Oid> table,
          FunctionRef<void(HeapTuple, const Fields&)> visit, PartRange parts = {}) {
  const Oid index = OwnRelation("store_key");
  std::array<ScanKeyData, 4> keys{};
  SysScanDesc scan = Call([&] {
    ScanKeyInit(&keys[kSection], kSection + 1, BTEqualStrategyNumber, F_INT4EQ,
                Int32GetDatum(static_cast<int>(section)));
    ScanKeyInit(&keys[kTable], kTable + 1, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table.value_or(InvalidOid)));
    ScanKeyInit(&keys[kPart], kPart + 1, BTGreaterEqualStrategyNumber, F_INT4GE,
                Int32GetDatum(parts.first));
    ScanKeyInit(&keys.back(), kPart + 1, BTLessEqualStrategyNumber, F_INT4LE,
                Int32GetDatum(parts.last));
    const int used = table ? static_cast<int>(keys.size()) : 1;
    return systable_beginscan(store, index, true, SnapshotSelf, used, keys.data());
  });
  Fields fields{};
  std::array<bool, kFields> nulls{};
  while (HeapTuple row = Call([&] { return systable_getnext(scan); })) {
    Call([&] { heap_deform_tuple(row, RelationGetDescr(store), fields.data(), nulls.data()); });
    visit(row, fields);
  }
  Call([&] { systable_endscan(scan); });
}

void Insert(Relation store, Fields fields) {
  Call([&] {
    std::array<bool, kFields> nulls{};
    HeapTuple row = heap_form_tuple(RelationGetDescr(store), fields.data(), nulls.data());
    CatalogTupleInsert(store, row);
  });
}

// An advisory lock of a kind that SQL's functions, which use 1 and 2, cannot take.
LOCKTAG JoinLock(Oid table) {
  constexpr uint16_t kKind = 0x5551;
  LOCKTAG lock;
  SET_LOCKTAG_ADVISORY(lock, MyDatabaseId, 0, table, kKind);
  return lock;
}

}  // namespace

Oid StoreRelation() { return OwnRelation("store"); }

std::optional<StoredSection> ReadSection(Oid table, Section section) {
  const OpenRelation store(StoreRelation(), AccessShareLock);
  if (!store) return std::nullopt;
  StoredSection read;
  size_t total = 0;
  int parts = 0;
  bool whole = true;
  Scan(store.get(), section, table, [&](HeapTuple, const Fields& fields) {
    if (parts == 0) {
      read.generation = DatumGetInt64(fields[kGeneration]);
      total = DatumGetUInt32(fields[kTotalBytes]);
      read.bytes.reserve(total);
    }
    whole &= DatumGetInt32(fields[kPart]) == parts++;
    whole &= DatumGetInt64(fields[kGeneration]) == read.generation;
    const std::string_view bytes = BytesOf(fields[kBytes]);
    const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
    read.bytes.insert(read.bytes.end(), first, first + bytes.size());
  });
  if (parts == 0 || !whole || read.bytes.size() != total) return std::nullopt;
  return read;
}

bool ReadParts(Oid table, Section section, int64_t generation, std::span<const int> parts,
               FunctionRef<void(size_t part, std::string_view bytes)> visit) {
  if (parts.empty()) return true;
  const OpenRelation store(StoreRelation(), AccessShareLock);
  if (!store) return false;
  size_t found = 0;
  const auto read = [&](HeapTuple, const Fields& fields) {
    if (DatumGetInt64(fields[kGeneration]) != generation) return;
    visit(DatumGetUInt32(fields[kPart]), BytesOf(fields[kBytes]));
    ++found;
  };
  for (auto first = parts.begin(); first != parts.end();) {
    auto end = first + 1;
    while (end != parts.end() && *end == end[-1] + 1) ++end;
    Scan(store.get(), section, table, read, {*first, end[-1]});
    first = end;
  }
  return found == parts.size();
}

bool TryLockStore() {
  return std::ranges::all_of(std::array{"store", "store_key"}, [](const char* name) {
    const Oid relation = OwnRelation(name);
    return Call([&] { return ConditionalLockRelationOid(relation, RowExclusiveLock); });
  });
}

void ReplaceSection(Oid table, Section section, int64_t generation,
                    std::span<const uint8_t> bytes) {
  const OpenRelation store(StoreRelation(), RowExclusiveLock);
  if (!store) return;
  Scan(store.get(), section, table, [&](HeapTuple row, const Fields&) {
    Call([&] { CatalogTupleDelete(store.get(), &row->t_self); });
  });
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (size_t part = 0; part * kBytesPerPart < all.size(); ++part) {
    Poll();
    const ScratchContext scratch;
    Insert(store.get(), {Int32GetDatum(static_cast<int>(section)), ObjectIdGetDatum(table),
                         Int32GetDatum(part), Int64GetDatum(generation), UInt32GetDatum(all.size()),
                         TextDatum(all.substr(part * kBytesPerPart, kBytesPerPart))});
  }
  Call([&] {
    if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table))) {
      CacheInvalidateRelcacheByRelid(table);
    }
    CommandCounterIncrement();
  });
}

bool LockJoinSections(Oid table, Wait wait) {
  const LOCKTAG lock = JoinLock(table);
  return Call([&] { return LockAcquire(&lock, ExclusiveLock, false, wait == Wait::kNever); }) !=
         LOCKACQUIRE_NOT_AVAIL;
}

void UnlockJoinSections(Oid table) {
  const LOCKTAG lock = JoinLock(table);
  Call([&] { LockRelease(&lock, ExclusiveLock, false); });
}

void EraseStored(Oid table) {
  LockJoinSections(table, Wait::kIfNeeded);
  for (const Section section : {Section::kDescription, Section::kModel, Section::kWorkloads,
                                Section::kJoins, Section::kJoinSample}) {
    ReplaceSection(table, section, 0, {});
  }
}

std::vector<Oid> KeysOf(Section section) {
  const OpenRelation store(StoreRelation(), AccessShareLock);
  std::vector<Oid> keys;
  if (!store) return keys;
  Scan(store.get(), section, std::nullopt, [&](HeapTuple, const Fields& fields) {
    if (DatumGetInt32(fields[kPart]) == 0) keys.push_back(DatumGetObjectId(fields[kTable]));
  });
  return keys;
}

std::vector<Oid> StoredTables() {
  std::vector<Oid> tables = KeysOf(Section::kDescription);
  for (const Oid table : KeysOf(Section::kJoins)) tables.push_back(table);
  return tables;
}

}  // namespace ufl::pg
