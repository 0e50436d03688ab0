#include "pg/catalog/model_cache.h"

#include <list>
#include <optional>
#include <unordered_map>

#include "pg/catalog/joins/joined_table.h"

#include "pg/backend/boundary.h"
#include "pg/backend/shortage.h"
#include "pg/catalog/access.h"

extern "C" {
#include <utils/inval.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kBytesPerEntry = 128;

class Cache {
 public:
  std::shared_ptr<const LearnedTable> Find(Oid table, const WantedColumns& wanted) {
    Recount();
    if (const auto found = places_.find(table); found != places_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      std::shared_ptr<const LearnedTable> learned = found->second->learned;
      if (!learned || learned->Cover(wanted)) return learned;
      Erase(table);
    }
    // Loading takes locks, and so hears of invalidations, which may be for what it has just read.
    loading_ = table;
    std::shared_ptr<const LearnedTable> learned = Load<LearnedTable>(table, wanted);
    if (loading_ == table) Keep(table, learned);
    return learned;
  }

  // It is loaded at its first use, and kept with the table's model.
  std::shared_ptr<const JoinedTable> FindJoined(Oid table) {
    (void)Find(table, std::set<AttrNumber>());
    const auto is_kept = [&] { return !entries_.empty() && entries_.front().table == table; };
    if (is_kept() && entries_.front().joined) return *entries_.front().joined;
    loading_ = table;
    std::shared_ptr<const JoinedTable> joined = Load<JoinedTable>(table);
    if (loading_ == table && is_kept()) entries_.front().joined = joined;
    return joined;
  }

  // InvalidOid stands for every table.
  void Invalidate(Oid table) noexcept {
    if (!OidIsValid(table) || table == loading_) loading_ = InvalidOid;
    if (OidIsValid(table)) return Erase(table);
    while (!entries_.empty()) Erase(entries_.back().table);
  }

 private:
  struct Entry {
    Oid table;
    std::shared_ptr<const LearnedTable> learned;
    size_t bytes;
    std::optional<std::shared_ptr<const JoinedTable>> joined;
  };

  template <class Table>
  static std::shared_ptr<const Table> Load(Oid table, const auto&... arguments) {
    const ScratchContext scratch;
    std::shared_ptr<const Table> loaded;
    ReleasingOnFailure([&] {
      const OpenRelation relation(table, NoLock);
      if (relation) loaded = Table::Load(relation.get(), arguments...);
    });
    return loaded;
  }

  void Keep(Oid table, const std::shared_ptr<const LearnedTable>& learned) {
    std::list<Entry> entry{{table, learned, kBytesPerEntry}};
    places_.emplace(table, entry.begin());
    bytes_ += kBytesPerEntry;
    entries_.splice(entries_.begin(), entry);
    Recount();
  }

  // Only the latest entry can have grown, by reading its table's new pages.
  void Recount() {
    if (entries_.empty()) return;
    Entry& latest = entries_.front();
    bytes_ -= latest.bytes;
    latest.bytes = kBytesPerEntry + (latest.learned ? latest.learned->Bytes() : 0);
    if (latest.joined && *latest.joined) latest.bytes += (*latest.joined)->CachedBytes();
    bytes_ += latest.bytes;
    const size_t limit = static_cast<size_t>(settings.cache_size_kb) * 1024;
    while (bytes_ > limit) Erase(entries_.back().table);
  }

  void Erase(Oid table) noexcept {
    const auto found = places_.find(table);
    if (found == places_.end()) return;
    bytes_ -= found->second->bytes;
    entries_.erase(found->second);
    places_.erase(found);
  }

  std::list<Entry> entries_;  // The most recently used first.
  std::unordered_map<Oid, std::list<Entry>::iterator> places_;
  size_t bytes_ = 0;
  Oid loading_ = InvalidOid;
};

Cache cache;

}  // namespace

std::shared_ptr<const LearnedTable> FindLearnedTable(Oid table, const WantedColumns& wanted) {
  return cache.Find(table, wanted);
}

std::shared_ptr<const JoinedTable> FindJoinedTable(Oid table) { return cache.FindJoined(table); }

void WatchInvalidations() {
  CacheRegisterRelcacheCallback([](Datum, Oid table) { cache.Invalidate(table); }, 0);
}

}  // namespace ufl::pg
