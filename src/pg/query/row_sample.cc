#include "pg/query/row_sample.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>
#include <span>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/htup_details.h>
#include <access/tupconvert.h>
#include <commands/vacuum.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostValueBytes = 256 << 20;

class Sampler {
 public:
  Sampler(Relation relation, Snapshot snapshot, size_t widest_array)
      : relation_(relation),
        snapshot_(snapshot),
        ring_(Call([] { return GetAccessStrategy(BAS_BULKREAD); })),
        values_(RelationGetNumberOfAttributes(relation)),
        nulls_(std::make_unique<bool[]>(values_.size())) {
    for (int i = 0; i < RelationGetNumberOfAttributes(relation); ++i) {
      const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(relation), i);
      // A DBA who keeps a column's values out of the statistics means ours too.
      if (attribute.attisdropped || attribute.attstattarget == 0) continue;
      columns_.emplace_back(ColumnType::Of(attribute), widest_array);
    }
  }

  [[nodiscard]] std::vector<uint32_t> CountRows(std::span<const BlockNumber> blocks) const {
    std::vector<uint32_t> counts;
    for (const BlockNumber block : blocks) {
      counts.push_back(Read(block).VisibleRows(snapshot_).size());
    }
    return counts;
  }

  // Knuth's selection sampling: every set of `wanted` of the `available` rows is equally likely.
  void Draw(std::span<const BlockNumber> blocks, uint64_t available, uint64_t wanted) {
    std::mt19937_64 random(available);
    for (const BlockNumber block : blocks) {
      const ScratchContext detoasted;
      HeapPage page = Read(block);
      for (HeapTupleData row : page.VisibleRows(snapshot_)) {
        if (available == 0 || random() % available-- >= wanted - rows_) continue;
        Add(row);
      }
      StayWithinMemory();
    }
  }

  void Take(const ChosenRows& chosen) {
    TupleConversionMap* to_table = Call([&] {
      return convert_tuples_by_name(RelationGetDescr(chosen.relation), RelationGetDescr(relation_));
    });
    for (auto place = chosen.places.begin(); place != chosen.places.end();) {
      const ScratchContext detoasted;
      const BlockNumber block = ItemPointerGetBlockNumber(&*place);
      Call([] { vacuum_delay_point(); });
      HeapPage page(chosen.relation, block, ring_);
      const auto is_here = [&] {
        return place != chosen.places.end() && ItemPointerGetBlockNumber(&*place) == block;
      };
      for (HeapTupleData row : page.VisibleRows(snapshot_)) {
        if (!is_here() || row.t_self.ip_posid != place->ip_posid) continue;
        Add(to_table == nullptr ? row
                                : *Call([&] { return execute_attr_map_tuple(&row, to_table); }));
        ++place;
      }
      if (is_here()) throw Error(ErrorKind::kInternal, "a sampled row has vanished");
      StayWithinMemory();
    }
  }

  [[nodiscard]] uint32_t rows() const { return rows_; }
  [[nodiscard]] std::vector<ColumnSample> TakeColumns() { return std::move(columns_); }

 private:
  [[nodiscard]] HeapPage Read(BlockNumber block) const {
    Call([] { vacuum_delay_point(); });
    return {relation_, block, ring_};
  }

  void Add(HeapTupleData& row) {
    Call([&] {
      heap_deform_tuple(&row, RelationGetDescr(relation_), values_.data(), nulls_.get());
    });
    for (ColumnSample& column : columns_) {
      const int index = column.type().number - 1;
      column.Add(values_[index], nulls_[index]);
    }
    ++rows_;
  }

  void StayWithinMemory() {
    size_t bytes = 0;
    for (const ColumnSample& column : columns_) bytes += column.bytes();
    if (bytes > kMostValueBytes) {
      std::ranges::max_element(columns_, {}, &ColumnSample::bytes)->DropValues();
    }
  }

  Relation relation_;
  Snapshot snapshot_;
  BufferAccessStrategy ring_;
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> nulls_;
  std::vector<ColumnSample> columns_;
  uint32_t rows_ = 0;
};

void RankColumns(RowSample& sample) {
  for (const ColumnSample& column : sample.columns) {
    if (std::optional<estimate::RankedArray> array = column.RankElements()) {
      array->column = sample.training.columns.size();
      sample.training.arrays.push_back(std::move(*array));
    }
    sample.training.columns.push_back(column.Rank());
  }
}

// Of the table's rows, given those on some of its pages.
double StandardError(std::span<const uint32_t> counts, double mean, double pages) {
  const auto read = static_cast<double>(counts.size());
  double squares = 0;
  for (const uint32_t count : counts) squares += (count - mean) * (count - mean);
  return pages * std::sqrt(squares * (1 - read / pages)) / read;
}

}  // namespace

RowSample SampleRows(Relation relation, Snapshot snapshot, const SampleDesign& design) {
  const BlockNumber pages = design.end_page - design.first_page;
  std::vector<BlockNumber> blocks = SpreadPages(pages, design.pages);
  for (BlockNumber& block : blocks) block += design.first_page;
  Sampler sampler(relation, snapshot, design.widest_array);
  const std::vector<uint32_t> counts = sampler.CountRows(blocks);
  const uint64_t found = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  if (found == 0) return {};
  sampler.Draw(blocks, found, std::min<uint64_t>(design.rows, found));

  const bool read_all = blocks.size() == pages;
  const double rows_per_page = static_cast<double>(found) / static_cast<double>(blocks.size());
  const auto used_pages = static_cast<uint32_t>(counts.size() - std::ranges::count(counts, 0));
  RowSample sample{.training = {.rows = sampler.rows(),
                                .table_rows = std::round(rows_per_page * pages),
                                .independent_draws = read_all ? sampler.rows() : used_pages},
                   .columns = sampler.TakeColumns(),
                   .table_rows_error = StandardError(counts, rows_per_page, pages)};
  RankColumns(sample);
  return sample;
}

RowSample ReadRows(Relation table, Snapshot snapshot, std::span<const ChosenRows> chosen) {
  Sampler sampler(table, snapshot, SIZE_MAX);
  for (const ChosenRows& part : chosen) sampler.Take(part);
  const uint32_t rows = sampler.rows();
  RowSample sample{.training = {rows, static_cast<double>(rows), rows},
                   .columns = sampler.TakeColumns()};
  RankColumns(sample);
  return sample;
}

}  // namespace ufl::pg
