#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "core/estimate/joins/disjoint_sets.h"
#include "pg/catalog/joins/summary.h"

#include "pg/backend/attempt.h"
#include "pg/backend/versions.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/joins/group_learning.h"
#include "pg/catalog/joins/owed_builds.h"
#include "pg/catalog/joins/refresh.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/tuning.h"

extern "C" {
#include <access/xact.h>
#include <storage/lmgr.h>
#include <utils/inval.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr double kMostChanged = 0.2;
// Autovacuum spends at most this part of the time on one group, however busy a small table of it.
constexpr int64_t kRestPerBuild = 50;
// Many times what a look at one partner takes.
constexpr int64_t kMicrosecondsPerUnchanged = 200;
constexpr int kMostTries = 50;
constexpr int kMicrosecondsPerTry = 10'000;

bool LockToRead(Oid table) {
  return Call([&] { return ConditionalLockRelationOid(table, AccessShareLock); });
}

bool IsLearnedHeap(Oid id) {
  const OpenRelation table(id, NoLock);
  return table && IsHeap(table.get()) && RelationIsScannable(table.get()) &&
         ReadMarker(table.get());
}

// Leaves out those that are gone or forgotten, or have a part that is. Nothing if one is busy.
std::optional<std::vector<GroupTable>> TryLock(const std::set<Oid>& group) {
  std::vector<GroupTable> tables;
  for (const Oid id : group) {
    if (!LockToRead(id) || !LockJoinSections(id, Wait::kNever)) return std::nullopt;
    Call([] { AcceptInvalidationMessages(); });
    const OpenRelation table(id, NoLock);
    if (!table || !ReadMarker(table.get())) continue;
    std::vector<Oid> parts = PartsOf(id);
    if (!std::ranges::all_of(parts, LockToRead)) return std::nullopt;
    if (std::ranges::all_of(parts, IsLearnedHeap)) tables.push_back({id, parts, SettledAt(parts)});
  }
  return tables;
}

// The caller holds its own table and did not name the others, so to queue for those could deadlock
// with anyone who takes two of them.
std::optional<std::vector<GroupTable>> Lock(const std::set<Oid>& group, Wait wait) {
  for (int tries = 0; tries < kMostTries; ++tries) {
    std::optional<std::vector<GroupTable>> tables = TryLock(group);
    if (tables || wait == Wait::kNever) return tables;
    Call([] {
      pg_usleep(kMicrosecondsPerTry);
      CHECK_FOR_INTERRUPTS();
    });
  }
  throw Error(ErrorKind::kNotSupported, "another session has locked one of the joined tables");
}

void OrWarn(FunctionRef<void()> body) {
  // No subtransaction can begin while ANALYZE's own changes to the catalogs are still pending.
  Call([] { CommandCounterIncrement(); });
  const MemoryLimit limit(MemoryLimitBytes());
  if (const std::optional<std::string> failure = FailureOf(body)) {
    Report(WARNING, "could not learn the joins: " + *failure,
           "The planner keeps the estimates that it had for them.");
  }
}

// The sets of linked tables that hold any of `roots`.
std::vector<std::set<Oid>> GroupsOf(const std::set<Oid>& roots, std::span<const Link> links) {
  std::map<Oid, size_t> numbers;
  const auto number = [&](Oid id) { return numbers.emplace(id, numbers.size()).first->second; };
  estimate::DisjointSets sets(roots.size() + 2 * links.size());
  for (const Oid root : roots) number(root);
  for (const Link& link : links) sets.Unite(number(link.from.table), number(link.to.table));
  std::vector<std::set<Oid>> groups(roots.size());
  for (const auto& [id, place] : numbers) {
    if (const size_t group = sets.Find(place); group < groups.size()) groups[group].insert(id);
  }
  std::erase(groups, std::set<Oid>());
  return groups;
}

std::vector<Oid> RefreshGroup(const std::set<Oid>& group, std::span<const Link> links, Wait wait) {
  const std::optional<std::vector<GroupTable>> tables = Lock(group, wait);
  std::vector<Oid> parts;
  if (!tables) return parts;
  std::set<Oid> locked;
  for (const GroupTable& table : *tables) {
    locked.insert(table.id);
    parts.insert(parts.end(), table.parts.begin(), table.parts.end());
  }
  std::vector<Link> between;
  for (Link link : links) {
    if (locked.contains(link.from.table) && locked.contains(link.to.table) && link.Normalize()) {
      between.push_back(std::move(link));
    }
  }
  UnderLatestSnapshot([&] { LearnGroup(*tables, std::move(between)); });
  return parts;
}

// By the server's counters, which take no lock. Of the part that is open, by its file too.
bool HasChangedMuch(Oid root, const JoinSummary& summary, Relation open) {
  const std::vector<Oid> parts = PartsOf(root);
  double changed = 0;
  for (const stored::JoinPart* then : *summary->parts()) {
    if (!std::ranges::binary_search(parts, then->id())) {
      changed += then->rows();
    } else if (then->id() != RelationGetRelid(open)) {
      changed += summary.ChangedRows(
          {then->id(), then->file(), then->pages(), 0, CountWrites(then->id()), 0});
    }
  }
  for (const Oid part : parts) {
    if (part == RelationGetRelid(open)) {
      changed += summary.ChangedRows(
          {part, FileOf(open), PageCount(open), open->rd_rel->reltuples, CountWrites(part), 0});
    } else if (summary.FindPart(part) == nullptr) {
      changed += static_cast<double>(CountWrites(part));
    }
  }
  return changed > kMostChanged * summary.Rows();
}

// The partners that were just found unchanged. Where hundreds of tables share a key, an ANALYZE of
// them all would otherwise look at each for each. The fewer they are, the sooner they are
// forgotten.
struct Unchanged {
  int64_t generation = 0;
  uint64_t definitions = 0;
  TimestampTz until = 0;
  std::unordered_set<Oid> tables;
} unchanged;

// A partner's own ANALYZE may have found a table busy.
bool HasChangedPartner(const JoinSummary& summary, Relation open) {
  const uint64_t definitions = DefinitionChanges();
  const TimestampTz now = GetCurrentTimestamp();
  if (unchanged.generation != summary.generation() || unchanged.definitions != definitions ||
      unchanged.until < now) {
    unchanged = {summary.generation(), definitions, now};
  }
  for (const stored::JoinSource* source : *summary->sources()) {
    if (unchanged.tables.contains(source->id())) continue;
    const std::optional<JoinSummary> other = JoinSummary::Read(source->id());
    if (!other || other->generation() != summary.generation() ||
        HasChangedMuch(source->id(), *other, open)) {
      return true;
    }
    unchanged.tables.insert(source->id());
    unchanged.until += kMicrosecondsPerUnchanged;
  }
  return false;
}

bool NeedsRefresh(Relation table) {
  const Oid root = RootOf(RelationGetRelid(table));
  if (!LockToRead(root)) return false;
  const OpenRelation top(root, NoLock);
  if (!top || !ReadMarker(top.get())) return false;
  const std::optional<JoinSummary> summary = JoinSummary::Read(root);
  if (!summary || (*summary)->definition() != DefinitionOf(top.get())) return true;
  if (MyBackendType == B_AUTOVAC_WORKER && GetCurrentTimestamp() - summary->generation() <
                                               kRestPerBuild * (*summary)->build_microseconds()) {
    return false;
  }
  return HasChangedMuch(root, *summary, table) || HasChangedPartner(*summary, table);
}

}  // namespace

std::vector<Oid> RefreshJoins(std::span<const Oid> tables, Wait wait) {
  const ScratchContext scratch;
  std::set<Oid> roots;
  for (const Oid table : tables) roots.insert(RootOf(table));
  std::optional<std::vector<Link>> links;
  OrWarn([&] { links = FindLinks(); });
  std::vector<Oid> built;
  if (!links) return built;
  for (const std::set<Oid>& group : GroupsOf(roots, *links)) {
    OrWarn(
        [&] { std::ranges::copy(RefreshGroup(group, *links, wait), std::back_inserter(built)); });
  }
  return built;
}

std::vector<Oid> RefreshJoinsByCommit(std::span<const Oid> tables) {
  if (!LeaveJoinsForCommit(tables, Wait::kIfNeeded)) return RefreshJoins(tables, Wait::kIfNeeded);
  // A synopsis may not fit the table's new budget, or hold a column that is now to be left out.
  for (const Oid id : tables) {
    if (RootOf(id) != id || !LockJoinSections(id, Wait::kNever)) continue;
    for (const Section section : {Section::kJoins, Section::kJoinSample})
      ReplaceSection(id, section, 0, {});
  }
  return {};
}

std::vector<Oid> RefreshJoinsIfChanged(Relation table) {
  bool needed = false;
  OrWarn([&] { needed = NeedsRefresh(table); });
  const std::array own{RelationGetRelid(table)};
  if (!needed || LeaveJoinsForCommit(own, Wait::kNever)) return {};
  return RefreshJoins(own, Wait::kNever);
}

void ShrinkToBudgets(std::span<const Oid> tables) {
  for (const Oid id : tables) {
    const std::optional<Description> description = Description::Read(id);
    const OpenRelation table(id, NoLock);
    if (!description || !description->has_model() || !table) continue;
    const size_t bytes = description->StoredBytes() + WorkloadBytes(id) + JoinBytes(id);
    if (bytes > BudgetOf(table.get()) &&
        Call([&] { return ConditionalLockRelationOid(id, kLearningLock); }) &&
        ReadMarker(table.get())) {
      LearnTableOrNoteFailure(table.get());
    }
  }
}

}  // namespace ufl::pg
