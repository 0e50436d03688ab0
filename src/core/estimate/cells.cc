#include "core/estimate/cells.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <ranges>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

constexpr size_t kLeastCells = 4;
constexpr size_t kMostCells = 4096;
constexpr size_t kMostItems = 1024;
constexpr size_t kBytesPerCell = 12;
// NULL and the smallest value, which bounds the others from below.
constexpr size_t kLoneRanks = 2;
// Its value takes one, and cuts another in two.
constexpr size_t kCellsPerNotableRow = 4;

std::vector<uint32_t> RunsOfDepth(std::span<const uint32_t> weights, uint64_t depth, size_t alone) {
  std::vector<uint32_t> ends;
  uint64_t held = 0;
  for (uint32_t item = 0; item < weights.size(); ++item) {
    held += weights[item];
    if (item < alone || held >= depth || item + 1 == weights.size() || weights[item + 1] >= depth) {
      ends.push_back(item + 1);
      held = 0;
    }
  }
  return ends;
}

// How many values of the table each value that was seen once stands for.
double ValuesPerSingleton(std::span<const uint32_t> counts, double sampled_share) {
  const auto singletons = static_cast<double>(std::ranges::count(counts, 1));
  if (singletons == 0) return 1;
  return 1 +
         (DistinctValues(counts, sampled_share) - static_cast<double>(counts.size())) / singletons;
}

CodedColumn Code(const RankedColumn& column, size_t limit, double sampled_share,
                 std::span<const uint32_t> row_order, std::span<const uint32_t> notable_rows) {
  Vector<uint32_t> counts(column.values.size());
  for (const uint32_t rank : column.ranks) ++counts[rank];
  const double per_singleton = ValuesPerSingleton(std::span(counts).subspan(1), sampled_share);
  Vector<uint32_t> weights = counts;
  for (const uint32_t row : notable_rows | std::views::take(limit / kCellsPerNotableRow)) {
    weights[column.ranks[row]] = column.ranks.size();
  }

  CodedColumn coded;
  Vector<uint16_t> cell_of_rank(counts.size());
  uint32_t rank = 0;
  uint32_t rows = 0;
  for (const uint32_t end : EqualDepthRuns(weights, limit, kLoneRanks)) {
    double distinct = 0;
    for (; rank < end; ++rank) {
      cell_of_rank[rank] = coded.row_ends.size();
      rows += counts[rank];
      distinct += counts[rank] == 1 ? per_singleton : 1;
    }
    coded.row_ends.push_back(rows);
    coded.distinct.push_back(distinct < 1.5 ? 1 : static_cast<float>(distinct));
    coded.values += column.values[end - 1];
    coded.value_ends.push_back(coded.values.size());
  }
  coded.cells.reserve(row_order.size());
  for (const uint32_t row : row_order) coded.cells.push_back(cell_of_rank[column.ranks[row]]);
  return coded;
}

size_t BytesPerCell(const RankedColumn& column) {
  size_t bytes = 0;
  for (const std::string_view value : column.values) bytes += value.size();
  return kBytesPerCell + bytes / column.values.size() + 1;
}

// For each element, the rows that have it.
Vector<Vector<uint32_t>> RowsOfElements(const RankedArray& array,
                                        std::span<const uint32_t> row_order) {
  Vector<Vector<uint32_t>> holders(array.elements.values.size());
  for (uint32_t place = 0; place < row_order.size(); ++place) {
    Poll();
    const uint32_t row = row_order[place];
    for (uint32_t i = row > 0 ? array.row_ends[row - 1] : 0; i < array.row_ends[row]; ++i) {
      Vector<uint32_t>& rows = holders[array.elements.ranks[i]];
      if (rows.empty() || rows.back() != place) rows.push_back(place);
    }
  }
  return holders;
}

// Of values with so many rows each, and of those like them that escaped the training rows.
float MeanShare(std::span<const uint32_t> counts, const TrainingRows& training) {
  if (counts.empty()) return 0;
  const double unseen = static_cast<double>(std::ranges::count(counts, 1)) *
                        (ValuesPerSingleton(counts, training.rows / training.table_rows) - 1);
  return std::accumulate(counts.begin(), counts.end(), 0.0) / (counts.size() + unseen) /
         training.rows;
}

// Makes items of NULL and the `limit` most frequent elements. Returns the bytes that they take.
size_t AddArray(const TrainingRows& training, const RankedArray& array, size_t limit,
                std::span<const uint32_t> row_order, CodedTable& table) {
  if (limit == 0 || array.elements.ranks.empty()) return 0;
  Vector<Vector<uint32_t>> holders = RowsOfElements(array, row_order);
  Vector<uint32_t> kept(holders.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::stable_sort(kept.begin() + 1, kept.end(),
                   [&](uint32_t a, uint32_t b) { return holders[a].size() > holders[b].size(); });
  Vector<uint32_t> rare_rows;
  for (; kept.size() > limit + 1; kept.pop_back()) rare_rows.push_back(holders[kept.back()].size());
  std::ranges::sort(kept);

  table.arrays.push_back({array.column, MeanShare(rare_rows, training)});
  CodedColumn& elements = table.arrays.back().elements;
  uint32_t rows = 0;
  for (const uint32_t rank : kept) {
    elements.row_ends.push_back(rows += holders[rank].size());
    elements.distinct.push_back(1);
    elements.values += array.elements.values[rank];
    elements.value_ends.push_back(elements.values.size());
    table.items.push_back(std::move(holders[rank]));
  }
  return elements.StoredBytes();
}

// Arrays may take most of the bytes, for an element that is left out is lost altogether.
size_t AddArrays(const TrainingRows& training, size_t bytes, std::span<const uint32_t> row_order,
                 CodedTable& table) {
  size_t used = 0;
  size_t waiting = training.arrays.size();
  for (const RankedArray& array : training.arrays) {
    const size_t affordable = (bytes - std::min(bytes, used)) / BytesPerCell(array.elements);
    const size_t free = kMostItems - std::min(kMostItems, table.items.size());
    used += AddArray(training, array, std::min(affordable, free) / waiting--, row_order, table);
  }
  return used;
}

}  // namespace

uint32_t CodedTable::CellOf(size_t column, uint32_t row) const {
  if (column < columns.size()) return columns[column].cells[row];
  return std::ranges::binary_search(items[column - columns.size()], row) ? kPresent : kAbsent;
}

size_t CodedColumn::StoredBytes() const { return row_ends.size() * kBytesPerCell + values.size(); }

std::vector<uint32_t> EqualDepthRuns(std::span<const uint32_t> weights, size_t limit,
                                     size_t alone) {
  if (weights.size() <= limit) return RunsOfDepth(weights, 0, alone);
  uint64_t too_fine = 0;
  uint64_t fits = std::accumulate(weights.begin(), weights.end(), uint64_t{1});
  while (too_fine + 1 < fits) {
    const uint64_t depth = std::midpoint(too_fine, fits);
    (RunsOfDepth(weights, depth, alone).size() <= limit ? fits : too_fine) = depth;
  }
  return RunsOfDepth(weights, fits, alone);
}

double DistinctValues(std::span<const uint32_t> counts, double sampled_share) {
  if (counts.empty()) return 0;
  const double rows = std::accumulate(counts.begin(), counts.end(), 0.0);
  const auto singletons = static_cast<double>(std::ranges::count(counts, 1));
  return rows * static_cast<double>(counts.size()) /
         (rows - singletons + singletons * sampled_share);
}

Vector<uint32_t> ShuffledRows(uint32_t rows) {
  Vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(rows));
  return order;
}

CodedTable CodeTable(const TrainingRows& training, size_t bytes,
                     std::span<const uint32_t> notable_rows) {
  Vector<uint32_t> row_order = ShuffledRows(training.rows);

  std::vector<size_t> fewest_values_first(training.columns.size());
  std::iota(fewest_values_first.begin(), fewest_values_first.end(), 0);
  std::ranges::stable_sort(fewest_values_first, {},
                           [&](size_t column) { return training.columns[column].values.size(); });

  // A sampled set takes about a byte, so beside arrays the cells of a key could take most of the
  // sample. A key may take half as many bytes there as the cells do.
  const size_t key_bits = std::min<size_t>(4 * bytes / training.rows, 16);
  const size_t most_key_cells = std::max<size_t>(size_t{1} << key_bits, 3);
  CodedTable table{training.rows, std::vector<CodedColumn>(training.columns.size())};
  bytes -= std::min(bytes, AddArrays(training, bytes * 3 / 4, row_order, table));
  std::vector<CodedColumn>& coded = table.columns;
  size_t waiting = coded.size();
  for (const size_t index : fewest_values_first) {
    Poll();
    const RankedColumn& column = training.columns[index];
    size_t limit = std::clamp(bytes / waiting-- / BytesPerCell(column), kLeastCells, kMostCells);
    if (!table.items.empty() && column.values.size() > training.rows) {
      limit = std::min(limit, most_key_cells);
    }
    coded[index] =
        Code(column, limit, training.rows / training.table_rows, row_order, notable_rows);
    bytes -= std::min(bytes, coded[index].StoredBytes());
  }
  table.origins = std::move(row_order);
  return table;
}

}  // namespace ufl::estimate
