#include "core/estimate/draft.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/base/interrupt.h"
#include "core/estimate/bit_planes.h"
#include "core/estimate/item_runs.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

// For padding that depends on the sizes of vectors.
constexpr size_t kSlackBytes = 64;

CellRange RangeOf(const CodedColumn& column) {
  return CellRange::Of(column.row_ends[0] > 0, column.row_ends.size());
}

Offset<stored::Column> Write(FlatBufferBuilder& out, const CodedColumn& column) {
  const std::vector<uint8_t> values(column.values.begin(), column.values.end());
  return stored::CreateColumnDirect(out, &column.row_ends, &column.distinct, &column.value_ends,
                                    &values);
}

Offset<stored::Mixture> Write(FlatBufferBuilder& out, const FittedMixture& mixture) {
  std::vector<Offset<stored::MixtureColumn>> bins;
  for (const FittedMixture::Bins& column : mixture.columns) {
    bins.push_back(stored::CreateMixtureColumnDirect(out, &column.ends, &column.membership));
  }
  return stored::CreateMixtureDirect(out, &mixture.weights, &bins, &mixture.item_odds);
}

Vector<uint32_t> SampleOf(const Draft& draft, size_t rows) {
  Vector<uint32_t> sample;
  std::ranges::copy_if(draft.row_order, std::back_inserter(sample),
                       [&](uint32_t row) { return row < rows; });
  return sample;
}

Offset<stored::Sample> Write(FlatBufferBuilder& out, const CodedTable& table,
                             std::span<const uint32_t> rows) {
  std::vector<Offset<stored::SampleColumn>> columns;
  Vector<uint16_t> cells(rows.size());
  for (const CodedColumn& column : table.columns) {
    Poll();
    std::ranges::transform(rows, cells.begin(), [&](uint32_t row) { return column.cells[row]; });
    const Vector<uint64_t> planes = ToPlanes(cells, RangeOf(column));
    columns.push_back(
        stored::CreateSampleColumn(out, out.CreateVector(planes.data(), planes.size())));
  }
  const ItemRuns runs = WriteRuns(table, rows);
  return stored::CreateSampleDirect(out, rows.size(), &columns, &runs.bytes, &runs.ends);
}

size_t SampleBytes(const Draft& draft, size_t rows) {
  size_t bits = 0;
  for (const CodedColumn& column : draft.table->columns) bits += RangeOf(column).Bits();
  const size_t planes = bits * WordsFor(rows) * sizeof(uint64_t);
  if (draft.table->items.empty()) return planes;
  return planes + WriteRuns(*draft.table, SampleOf(draft, rows)).bytes.size();
}

}  // namespace

Vector<uint8_t> Draft::Serialize(size_t sample_rows) const {
  FlatBufferBuilder out;
  std::vector<Offset<stored::Column>> columns;
  for (const CodedColumn& column : table->columns) columns.push_back(Write(out, column));
  std::vector<Offset<stored::Array>> arrays;
  for (const auto& [column, rare_share, elements] : table->arrays) {
    arrays.push_back(stored::CreateArray(out, column, rare_share, Write(out, elements)));
  }
  std::vector<float> blends;
  for (const Blend& blend : weights.blends) blends.insert(blends.end(), blend.begin(), blend.end());
  const auto stored_mixture = Write(out, mixture);
  const Vector<uint32_t> sampled = SampleOf(*this, sample_rows);
  const auto sample = Write(out, *table, sampled);
  std::vector<Offset<stored::Specimens>> kept;
  for (const auto& [in_cells, rows, width, ends, missing, values] : specimens) {
    kept.push_back(
        stored::CreateSpecimensDirect(out, in_cells, rows, width, &ends, &missing, &values));
  }
  std::vector<uint32_t> places(table->items.empty() ? 0 : PlacedSpecimens(specimens));
  for (uint32_t place = 0; place < sampled.size(); ++place) {
    if (sampled[place] < places.size()) places[sampled[place]] = place;
  }
  stored::FinishModelBuffer(
      out, stored::CreateModelDirect(out, table_rows, table->rows, independent_draws, &columns,
                                     stored_mixture, sample, &arrays, &tree, &itemsets, &blends,
                                     &kept, &places));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

size_t Draft::AffordableRows(size_t budget, size_t wanted) const {
  const size_t least = Serialize(1).size() + kSlackBytes;
  if (least > budget) return 0;
  const size_t room = budget - least + SampleBytes(*this, 1);
  if (SampleBytes(*this, wanted) <= room) return wanted;
  size_t fits = 1;
  for (size_t too_many = wanted; too_many - fits > std::max<size_t>(fits / 256, 1);) {
    const size_t rows = std::midpoint(fits, too_many);
    (SampleBytes(*this, rows) <= room ? fits : too_many) = rows;
  }
  return fits;
}

}  // namespace ufl::estimate
