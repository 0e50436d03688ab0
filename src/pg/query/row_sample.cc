#include "pg/query/row_sample.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>
#include <span>

#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"
#include "pg/backend/progress.h"
#include "pg/backend/versions.h"
#include "pg/query/json_facts.h"

extern "C" {
#include <access/htup_details.h>
#include <access/tupconvert.h>
#include <commands/vacuum.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostValueBytes = 256 << 20;
constexpr size_t kMostSpecimenBytes = 64 << 20;

Vector<uint32_t> SpecimenOfEachRow(size_t rows) {
  const Vector<uint32_t> order = estimate::ShuffledRows(rows);
  Vector<uint32_t> specimen_of_row(rows);
  for (uint32_t specimen = 0; specimen < rows; ++specimen)
    specimen_of_row[order[specimen]] = specimen;
  return specimen_of_row;
}

class Sampler {
 public:
  Sampler(Relation relation, Snapshot snapshot, const SampleDesign& design)
      : relation_(relation),
        reports_progress_(design.reports_progress),
        facts_(design.facts),
        snapshot_(snapshot),
        ring_(Call([] { return GetAccessStrategy(BAS_BULKREAD); })),
        values_(RelationGetNumberOfAttributes(relation)),
        nulls_(std::make_unique<bool[]>(values_.size())) {
    for (int i = 0; i < RelationGetNumberOfAttributes(relation); ++i) {
      const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(relation), i);
      // A DBA who keeps a column's values out of the statistics means ours too.
      if (!Call([&] { return IsAnalyzed(relation, attribute); })) continue;
      if (design.columns != nullptr && !bms_is_member(attribute.attnum, design.columns)) continue;
      columns_.emplace_back(ColumnType::Of(attribute), design.widest_array);
    }
    for (const ColumnSample& column : columns_) {
      specimens_.emplace_back(
          column.type(), std::min(design.specimen_bytes, kMostSpecimenBytes / columns_.size()));
    }
  }

  [[nodiscard]] std::vector<uint32_t> CountRows(std::span<const BlockNumber> blocks) const {
    std::vector<uint32_t> counts;
    for (size_t i = 0; i < blocks.size(); ++i) {
      counts.push_back(Read(blocks, i).VisibleRows(snapshot_).size());
    }
    return counts;
  }

  // Knuth's selection sampling: every set of `wanted` of the `available` rows is equally likely.
  void Draw(std::span<const BlockNumber> blocks, uint64_t available, uint64_t wanted) {
    std::mt19937_64 random(available);
    const Vector<uint32_t> specimen_of_row = SpecimenOfEachRow(wanted);
    for (size_t i = 0; i < blocks.size(); ++i) {
      const ScratchContext detoasted;
      HeapPage page = Read(blocks, i);
      for (HeapTupleData row : page.VisibleRows(snapshot_)) {
        if (available == 0 || random() % available-- >= wanted - rows_) continue;
        const uint32_t specimen = specimen_of_row[rows_];
        Add(row, specimen);
        if (facts_ != nullptr) AddFacts(specimen, wanted);
      }
      StayWithinMemory();
    }
    if (rows_ != wanted) specimens_.clear();  // The model would shuffle them otherwise.
  }

  void Take(std::span<const HeapTuple> rows) {
    const Vector<uint32_t> specimen_of_row = SpecimenOfEachRow(rows.size());
    for (HeapTuple row : rows) {
      Poll();
      const uint32_t specimen = specimen_of_row[rows_];
      Add(*row, specimen);
      if (facts_ != nullptr) AddFacts(specimen, rows.size());
      if (rows_ % MaxHeapTuplesPerPage == 0) StayWithinMemory();
    }
  }

  void Take(const ChosenRows& chosen) {
    TupleConversionMap* to_table = Call([&] {
      return convert_tuples_by_name(RelationGetDescr(chosen.relation), RelationGetDescr(relation_));
    });
    for (auto place = chosen.places.begin(); place != chosen.places.end();) {
      const ScratchContext detoasted;
      const BlockNumber block = ItemPointerGetBlockNumber(&*place);
      Call([] { PauseAsAnalyzeDoes(); });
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
  [[nodiscard]] std::vector<SpecimenValues> TakeSpecimens() { return std::move(specimens_); }

 private:
  [[nodiscard]] HeapPage Read(std::span<const BlockNumber> blocks, size_t i) const {
    Call([] { PauseAsAnalyzeDoes(); });
    if (reports_progress_) {
      if (i == 0) Progress::BeginScan();
      Progress::AtBlock(RelationGetRelid(relation_), std::ssize(blocks.first(i + 1)),
                        std::ssize(blocks));
    }
    return {relation_, blocks[i], ring_};
  }

  void Add(HeapTupleData& row, uint32_t specimen = estimate::kMostSpecimens) {
    Call([&] {
      heap_deform_tuple(&row, RelationGetDescr(relation_), values_.data(), nulls_.get());
    });
    for (size_t i = 0; i < columns_.size(); ++i) {
      const int index = columns_[i].type().number - 1;
      columns_[i].Add(values_[index], nulls_[index]);
      if (specimens_[i].Wants(specimen)) specimens_[i].Add(specimen, values_[index], nulls_[index]);
    }
    if (reports_progress_) Progress::AddRows(1);
    ++rows_;
  }

  // Of the row that was added last.
  void AddFacts(uint32_t specimen, uint32_t rows) {
    for (const ColumnSample& column : columns_) {
      const AttrNumber number = column.type().number;
      if (column.type().type != JSONBOID || nulls_[number - 1]) continue;
      CountFacts(number, values_[number - 1], specimen, rows, *facts_);
    }
  }

  void StayWithinMemory() {
    size_t bytes = 0;
    for (const ColumnSample& column : columns_) bytes += column.bytes();
    if (bytes > kMostValueBytes) {
      std::ranges::max_element(columns_, {}, &ColumnSample::bytes)->DropValues();
    }
  }

  Relation relation_;
  bool reports_progress_;
  estimate::FactCounter* facts_;
  Snapshot snapshot_;
  BufferAccessStrategy ring_;
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> nulls_;
  std::vector<ColumnSample> columns_;
  std::vector<SpecimenValues> specimens_;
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
  for (size_t i = 0; i < sample.specimens.size(); ++i) {
    estimate::RankedColumn& column = sample.training.columns[i];
    if (column.opaque) column.specimens = sample.specimens[i].InOrder();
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
  Sampler sampler(relation, snapshot, design);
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
                   .specimens = sampler.TakeSpecimens(),
                   .table_rows_error = StandardError(counts, rows_per_page, pages)};
  RankColumns(sample);
  return sample;
}

RowSample TakeRows(Relation table, std::span<const HeapTuple> rows, double table_rows,
                   const SampleDesign& design) {
  Sampler sampler(table, InvalidSnapshot, design);
  sampler.Take(rows);
  RowSample sample{.training = {sampler.rows(), table_rows, sampler.rows()},
                   .columns = sampler.TakeColumns(),
                   .specimens = sampler.TakeSpecimens()};
  RankColumns(sample);
  return sample;
}

RowSample ReadRows(Relation table, Snapshot snapshot, std::span<const ChosenRows> chosen) {
  Sampler sampler(table, snapshot, {});
  for (const ChosenRows& part : chosen) sampler.Take(part);
  const uint32_t rows = sampler.rows();
  RowSample sample{.training = {rows, static_cast<double>(rows), rows},
                   .columns = sampler.TakeColumns()};
  RankColumns(sample);
  return sample;
}

}  // namespace ufl::pg
