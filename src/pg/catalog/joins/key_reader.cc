#include "pg/catalog/joins/key_reader.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/catalog/freshness.h"
#include "pg/query/scan/tuple_batch.h"

extern "C" {
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kPagesToProbe = 64;
constexpr size_t kMostAttributes = 24;
constexpr size_t kHashedBytes = 32;
// Its value, number and bin, and its part of what is kept for each distinct key.
constexpr size_t kBytesPerKey = 48;
constexpr size_t kBytesToDrawRow = 24;

// Any number that equal values share, and that keeps their order if they have a scale. May longjmp.
double NumberOf(const ColumnType& type, const DatumColumn& column, size_t row) {
  if (column.IsNull(row)) return -HUGE_VAL;
  const Datum value = column.values[row];
  if (const std::optional<double> scalar = ScalarOf(value, type.type)) {
    return std::isnan(*scalar) ? HUGE_VAL : *scalar;
  }
  if (type.by_value) return static_cast<double>(value);
  if (type.length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value))) return HUGE_VAL;
  const std::string_view bytes = type.length == -1
                                     ? BytesInPlace(value)
                                     : std::string_view(DatumGetPointer(value), type.length);
  return static_cast<double>(XXH3_64bits(bytes.data(), std::min(bytes.size(), kHashedBytes)));
}

}  // namespace

KeyReader::KeyReader(Oid table, std::span<const Oid> parts,
                     std::span<const std::vector<AttrNumber>> keys)
    : table_(table) {
  for (const Oid id : parts) {
    const OpenRelation part(id, NoLock);
    parts_.emplace_back(id, FileOf(part.get()), PageCount(part.get()), 0, CountWrites(id),
                        CountReportedWrites(id));
    pages_ += parts_.back().pages();
  }
  const int width = RelationGetNumberOfAttributes(OpenRelation(table, NoLock).get());
  for (AttrNumber column = 1; column <= width && columns_.size() < kMostAttributes; ++column) {
    const std::optional<ColumnType> type = TypeForStatistics(table, column);
    if (type && type->ordered && !keys.empty()) columns_.push_back(*type);
  }
  std::vector<std::vector<double>> numbers(columns_.size());
  for (const std::vector<AttrNumber>& key : keys) {
    keys_.emplace_back();
    for (const AttrNumber column : key) {
      keys_.back().emplace_back(PlaceOf(column), KeyCoder::For(table, column).value());
    }
  }
  Scan(kPagesToProbe,
       [&](Page, std::span<const HeapTupleData> rows, std::span<DatumColumn> values) {
         rows_per_page_ += static_cast<double>(rows.size()) / std::min(pages_, kPagesToProbe);
         for (size_t i = 0; i < numbers.size(); ++i) {
           for (size_t row = 0; row < rows.size(); ++row) {
             numbers[i].push_back(Call([&] { return NumberOf(columns_[i], values[i], row); }));
           }
         }
       });
  for (std::vector<double>& sample : numbers) levels_.emplace_back(std::move(sample));
}

size_t KeyReader::PlaceOf(AttrNumber column) {
  const size_t place = std::ranges::find(columns_, column, &ColumnType::number) - columns_.begin();
  if (place == columns_.size()) columns_.push_back(TypeForStatistics(table_, column).value());
  return place;
}

size_t KeyReader::BytesPerRow() const {
  return keys_.size() * kBytesPerKey + levels_.size() + kBytesToDrawRow;
}

void KeyReader::Scan(size_t most_pages, Visitor visit) const {
  // The partitions lie end to end, so that each is read in the same proportion.
  const size_t stride = pages_ / MaxBlockNumber + 1;
  const std::vector<BlockNumber> chosen = SpreadPages(pages_ / stride, most_pages);
  auto next = chosen.begin();
  size_t first = 0;
  for (uint32_t part = 0; part < parts_.size(); first += parts_[part++].pages()) {
    std::vector<BlockNumber> blocks;
    for (; next != chosen.end() && *next * stride < first + parts_[part].pages(); ++next) {
      blocks.push_back(*next * stride - first);
    }
    if (!blocks.empty()) ScanPart(part, blocks, visit);
  }
}

void KeyReader::ScanPart(uint32_t part, std::span<const BlockNumber> blocks, Visitor visit) const {
  const ScratchContext scratch;
  const OpenRelation relation(parts_[part].id(), NoLock);
  // A partition may number its columns otherwise.
  std::vector<int> attributes(columns_.size());
  Bitmapset* wanted = nullptr;
  TupleBatch* batch = Call([&] {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const char* name = get_attname(table_, columns_[i].number, false);
      attributes[i] = get_attnum(parts_[part].id(), name) - 1;
      wanted = bms_add_member(wanted, attributes[i]);
    }
    return New(TupleBatch(CreateTupleDescCopyConstr(RelationGetDescr(relation.get())), wanted));
  });
  for (int& attribute : attributes) attribute = bms_member_index(wanted, attribute);

  BufferAccessStrategy ring = Call([] { return GetAccessStrategy(BAS_BULKREAD); });
  std::vector<DatumColumn> columns(columns_.size());
  for (const BlockNumber block : blocks) {
    const ScratchContext garbage;
    Call([] { PauseAsAnalyzeDoes(); });
    HeapPage page(relation.get(), block, ring);
    const std::vector<HeapTupleData>& rows = page.VisibleRows(GetActiveSnapshot());
    if (rows.empty()) continue;
    Call([&] {
      TupleBatch::Writer writer(*batch);
      for (const HeapTupleData& row : rows) writer.Add(row.t_data);
      writer.Finish();
      const std::span<DatumColumn> deformed = batch->Deform();
      for (size_t i = 0; i < columns.size(); ++i) columns[i] = deformed[attributes[i]];
    });
    visit({part, block}, rows, columns);
  }
}

void KeyReader::AddKeys(std::span<const DatumColumn> columns, size_t count,
                        estimate::KeyRows& rows) const {
  std::array<int64_t, MaxHeapTuplesPerPage> further{};
  for (size_t key = 0; key < keys_.size(); ++key) {
    Vector<int64_t>& all = rows.keys[key].values;
    all.resize(all.size() + count);
    const std::span<int64_t> values = std::span(all).last(count);
    keys_[key][0].second.Encode(columns[keys_[key][0].first], values);
    for (const auto& [place, coder] : std::span(keys_[key]).subspan(1)) {
      coder.Encode(columns[place], std::span(further).first(count));
      std::ranges::transform(values, further, values.begin(), [](int64_t sofar, int64_t part) {
        if (sofar == estimate::kNullKey || part == estimate::kNullKey) return estimate::kNullKey;
        const std::array both{sofar, part};
        return static_cast<int64_t>(XXH3_64bits(both.data(), sizeof both));
      });
    }
  }
}

estimate::KeyRows KeyReader::Read(size_t most_pages) {
  estimate::KeyRows rows{.share = most_pages < pages_ ? double(most_pages) / pages_ : 1};
  rows.attributes.resize(levels_.size());
  for (const auto& key : keys_) {
    rows.keys.push_back({.ordered = key.size() == 1 && key[0].second.keeps_order()});
    for (const auto& [place, coder] : key) rows.keys.back().own_attributes.push_back(place);
  }
  std::vector<double> seen(parts_.size());
  Scan(most_pages,
       [&](Page page, std::span<const HeapTupleData> read, std::span<DatumColumn> values) {
         seen[page.part] += read.size();
         for (const HeapTupleData& row : read) offsets_.push_back(row.t_self.ip_posid);
         rows.page_ends.push_back(offsets_.size());
         page_ends_.emplace_back(page, offsets_.size());
         AddKeys(values, read.size(), rows);
         for (Vector<uint8_t>& levels : rows.attributes) levels.resize(offsets_.size());
         Call([&] {
           for (size_t i = 0; i < levels_.size(); ++i) {
             const std::span<uint8_t> levels = std::span(rows.attributes[i]).last(read.size());
             for (size_t row = 0; row < read.size(); ++row) {
               levels[row] = levels_[i].Level(NumberOf(columns_[i], values[i], row));
             }
           }
         });
       });
  for (size_t i = 0; i < parts_.size(); ++i) {
    const stored::JoinPart part = parts_[i];
    parts_[i] = {part.id(),     part.file(),
                 part.pages(),  static_cast<float>(seen[i] / rows.share),
                 part.writes(), part.reported_writes()};
  }
  return rows;
}

RowSample KeyReader::Fetch(std::span<const uint32_t> rows) const {
  std::deque<OpenRelation> open;
  std::vector<ChosenRows> chosen;
  auto page = page_ends_.begin();
  for (const uint32_t row : rows) {
    while (page->second <= row) ++page;
    const Oid part = parts_[page->first.part].id();
    if (chosen.empty() || RelationGetRelid(chosen.back().relation) != part) {
      chosen.push_back({open.emplace_back(part, NoLock).get()});
    }
    ItemPointer place = &chosen.back().places.emplace_back();
    ItemPointerSet(place, page->first.block, offsets_[row]);
  }
  return ReadRows(OpenRelation(table_, NoLock).get(), GetActiveSnapshot(), chosen);
}

}  // namespace ufl::pg
