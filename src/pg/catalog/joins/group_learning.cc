#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include "core/estimate/joins/census.h"
#include "core/estimate/joins/disjoint_sets.h"
#include "core/estimate/joins/synopsis.h"
#include "pg/catalog/joins/key_reader.h"

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/catalog/joins/group_learning.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

// These bound the time and the memory, however large and however many the tables are.
constexpr double kMostRowsOfTable = 2'000'000;
constexpr double kMostPagesOfTable = 40'000;
constexpr double kMostPages = 160'000;
constexpr size_t kMostBytes = 512 << 20;
constexpr size_t kLeastPages = 8;

constexpr size_t kMostKeys = 32;
constexpr size_t kLeastBins = 8;
constexpr size_t kMostBins = 2048;
// The bins take at most this part of a synopsis.
constexpr size_t kBytesPerByteOfBins = 4;

struct Member {
  [[nodiscard]] size_t PlaceOf(const TableKey& key) const {
    return std::ranges::find(keys, key.columns) - keys.begin();
  }

  Oid id;
  Oid owner;
  size_t budget;
  uint64_t definition;
  uint64_t settled_at;
  std::vector<std::vector<AttrNumber>> keys;
  std::optional<KeyReader> reader;
  estimate::KeyRows rows;
  // Of those keys that prove to be in a domain.
  std::vector<estimate::BinnedKey> binned;
  std::vector<std::pair<size_t, const std::vector<AttrNumber>*>> domains;
  std::set<Oid> sources;
};

// The most that any one may take, so that all together take `total`, and the modest all they want.
double FairShare(std::vector<double> wants, double total) {
  std::ranges::sort(wants);
  for (size_t i = 0; i < wants.size(); ++i) {
    const double share = total / static_cast<double>(wants.size() - i);
    if (wants[i] > share) return share;
    total -= wants[i];
  }
  return HUGE_VAL;
}

std::vector<uint32_t> AttributeWords(const RowSample& sample) {
  const std::vector<stored::Attribute> attributes = AttributesOf(sample);
  std::vector<uint32_t> words(attributes.size() * sizeof(stored::Attribute) / sizeof(uint32_t));
  std::memcpy(words.data(), attributes.data(), std::span(words).size_bytes());
  return words;
}

class GroupLearner {
 public:
  GroupLearner(std::span<const GroupTable> tables, std::vector<Link> links)
      : links_(std::move(links)) {
    for (const GroupTable& table : tables) {
      const OpenRelation relation(table.id, NoLock);
      members_.emplace(table.id, Member{table.id, relation.get()->rd_rel->relowner,
                                        BudgetOf(relation.get()) / kBudgetPerJoinByte,
                                        DefinitionOf(relation.get()), table.settled_at});
    }
    std::erase_if(links_, [&](const Link& link) { return !AddKey(link.to) || !AddKey(link.from); });
    for (const GroupTable& table : tables) {
      Member& member = members_.at(table.id);
      RunAs(member.owner, [&] { member.reader.emplace(table.id, table.parts, member.keys); });
    }
  }

  void Run() {
    ReadKeys();
    CheckGuesses();
    BinDomains();
    for (auto& [id, member] : members_)
      RunAs(member.owner, [&, &member = member] { Store(member); });
  }

 private:
  bool AddKey(const TableKey& key) {
    Member& member = members_.at(key.table);
    if (member.PlaceOf(key) < member.keys.size()) return true;
    if (member.keys.size() == kMostKeys) return false;
    member.keys.push_back(key.columns);
    return true;
  }

  [[nodiscard]] estimate::KeyOfTable ValuesOf(const TableKey& key) const {
    const Member& member = members_.at(key.table);
    return {&member.rows, member.PlaceOf(key)};
  }

  void ReadKeys() {
    std::vector<double> pages;
    std::vector<double> bytes;
    for (const auto& [id, member] : members_) {
      const KeyReader& reader = *member.reader;
      pages.push_back(std::min({member.keys.empty() ? kLeastPages : kMostPagesOfTable,
                                static_cast<double>(reader.pages()),
                                kMostRowsOfTable / std::max(reader.rows_per_page(), 1.0)}));
      bytes.push_back(pages.back() * reader.rows_per_page() * reader.BytesPerRow());
    }
    const double most_pages = FairShare(pages, kMostPages);
    const double most_bytes = FairShare(bytes, std::min(kMostBytes, MemoryLimitBytes() / 2));
    for (size_t i = 0; auto& [id, member] : members_) {
      const double wanted = std::min(most_pages, pages[i] * std::min(most_bytes / bytes[i], 1.0));
      RunAs(member.owner, [&, &member = member] {
        member.rows = member.reader->Read(std::max(static_cast<size_t>(wanted), kLeastPages));
      });
      ++i;
    }
  }

  // A key refers to one other at most, so that a loose guess cannot merge two domains.
  void CheckGuesses() {
    std::set<TableKey> referring;
    std::set<std::pair<TableKey, TableKey>> known;
    std::erase_if(links_, [&](const Link& link) {
      const estimate::KeyOfTable from = ValuesOf(link.from);
      const estimate::KeyOfTable to = ValuesOf(link.to);
      if (from.table->size() == 0 || to.table->size() == 0) return true;
      if (link.is_guess && (referring.contains(link.from) || !estimate::SeemsToRefer(from, to))) {
        return true;
      }
      referring.insert(link.from);
      return !known.insert(std::minmax(link.from, link.to)).second;
    });
  }

  void BinDomains() {
    std::map<TableKey, size_t> numbers;
    estimate::DisjointSets sets(2 * links_.size());
    for (const Link& link : links_) {
      const size_t from = numbers.emplace(link.from, numbers.size()).first->second;
      sets.Unite(from, numbers.emplace(link.to, numbers.size()).first->second);
    }
    std::map<size_t, std::vector<TableKey>> domains;
    for (const auto& [key, number] : numbers) domains[sets.Find(number)].push_back(key);
    for (const auto& [number, keys] : domains) BinDomain(number, keys);
  }

  void BinDomain(size_t number, const std::vector<TableKey>& keys) {
    size_t bins = kMostBins;
    std::vector<estimate::KeyOfTable> columns;
    for (const TableKey& key : keys) {
      const Member& member = members_.at(key.table);
      bins = std::min(
          bins, member.budget / kBytesPerByteOfBins / estimate::kBytesPerBin / member.keys.size());
      columns.push_back(ValuesOf(key));
    }
    std::vector<estimate::BinnedKey> binned =
        estimate::BinDomain(columns, std::max(bins, kLeastBins));
    for (size_t i = 0; i < keys.size(); ++i) {
      Member& member = members_.at(keys[i].table);
      member.binned.push_back(std::move(binned[i]));
      member.domains.emplace_back(number, &member.keys[columns[i].key]);
      for (const TableKey& other : keys) member.sources.insert(other.table);
      member.sources.erase(member.id);
    }
  }

  // With no attributes, it tells only of the table's state.
  [[nodiscard]] flatbuffers::DetachedBuffer Summarize(
      const Member& member, size_t synopsis_bytes, const std::vector<uint32_t>& attributes) const {
    flatbuffers::FlatBufferBuilder out;
    out.ForceDefaults(true);
    std::vector<flatbuffers::Offset<stored::JoinKey>> keys;
    std::vector<flatbuffers::Offset<stored::JoinLink>> links;
    std::vector<stored::JoinSource> sources;
    if (synopsis_bytes > 0) {
      for (const auto& [domain, columns] : member.domains) {
        keys.push_back(stored::CreateJoinKeyDirect(out, domain, columns));
      }
      for (const Link& link : links_) {
        if (link.from.table != member.id && link.to.table != member.id) continue;
        const auto [ours, theirs] = link.from.table == member.id ? std::tie(link.from, link.to)
                                                                 : std::tie(link.to, link.from);
        links.push_back(
            stored::CreateJoinLinkDirect(out, &ours.columns, theirs.table, &theirs.columns));
      }
      for (const Oid source : member.sources)
        sources.emplace_back(source, members_.at(source).owner);
    }
    const std::vector parts(member.reader->parts().begin(), member.reader->parts().end());
    stored::FinishJoinSummaryBuffer(
        out,
        stored::CreateJoinSummaryDirect(out, member.definition, GetCurrentTimestamp() - generation_,
                                        &parts, member.rows.is_whole(), synopsis_bytes, &attributes,
                                        &keys, &links, &sources, member.settled_at));
    return out.Release();
  }

  // Empty if it has no key, or if they don't fit its budget.
  [[nodiscard]] Vector<uint8_t> LearnSynopsis(const Member& member, RowSample& sample) const {
    if (member.binned.empty()) return {};
    const int width = RelationGetNumberOfAttributes(OpenRelation(member.id, NoLock).get());
    const size_t summary = Summarize(member, 1, {}).size() + width * sizeof(stored::Attribute);
    return estimate::LearnSynopsis(
        member.binned, member.rows, member.budget - std::min(member.budget, summary),
        [&](std::span<const uint32_t> rows) -> const estimate::TrainingRows& {
          sample = member.reader->Fetch(rows);
          return sample.training;
        });
  }

  void Store(Member& member) const {
    const ScratchContext scratch;
    RowSample sample;
    const Vector<uint8_t> synopsis = LearnSynopsis(member, sample);
    const flatbuffers::DetachedBuffer summary =
        Summarize(member, synopsis.size(),
                  synopsis.empty() ? std::vector<uint32_t>() : AttributeWords(sample));
    ReplaceSection(member.id, Section::kJoinSample, generation_, synopsis);
    ReplaceSection(member.id, Section::kJoins, generation_, {summary.data(), summary.size()});
    member.rows = {};
    member.binned = {};
  }

  int64_t generation_ = GetCurrentTimestamp();
  std::vector<Link> links_;
  std::map<Oid, Member> members_;
};

}  // namespace

void LearnGroup(std::span<const GroupTable> tables, std::vector<Link> links) {
  const ScratchContext scratch;
  GroupLearner(tables, std::move(links)).Run();
}

uint64_t DefinitionOf(Relation table) {
  std::string text = std::to_string(BudgetOf(table));
  for (const std::string& word : JoinWords(ReadMarker(table).value_or(""))) text += " " + word;
  for (const auto* key :
       Each<ForeignKeyCacheInfo>(Call([&] { return RelationGetFKeyList(table); }))) {
    text += " " + std::to_string(key->conoid);
  }
  // A column that is added, or kept out of the statistics, changes what the synopsis may hold.
  for (int i = 0; i < RelationGetNumberOfAttributes(table); ++i) {
    const auto& column = *TupleDescAttr(RelationGetDescr(table), i);
    text += " " + std::to_string(Call([&] { return IsAnalyzed(table, column); }) ? column.atttypid
                                                                                 : InvalidOid);
  }
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace ufl::pg
