#include "core/estimate/binned_rows.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

// NULL has a bin to itself, unless it has no rows.
std::vector<uint32_t> ChooseBins(const CodedColumn& column, size_t limit) {
  std::vector<uint32_t> rows(column.row_ends.size());
  std::adjacent_difference(column.row_ends.begin(), column.row_ends.end(), rows.begin());
  std::vector<uint32_t> ends = EqualDepthRuns(rows, limit, /*alone=*/1);
  if (rows[0] == 0) ends.erase(ends.begin());
  return ends;
}

}  // namespace

template <class Visit>
void BinnedRows::ForEachEntry(const CodedTable& table, const Visit& visit) const {
  for (uint32_t row = 0; row < table.rows; ++row) visit(row, 0);
  for (size_t index = 0; index < columns_.size(); ++index) {
    Poll();
    const BinnedColumn& column = columns_[index];
    if (column.is_item) {
      for (const uint32_t row : table.items[index - table.columns.size()]) {
        visit(row, column.first + 1);
      }
      continue;
    }
    std::vector<uint32_t> bin_of_cell;
    for (size_t i = 0; i < column.ends.size(); ++i) {
      bin_of_cell.resize(column.ends[i], column.first + i);
    }
    for (uint32_t row = 0; row < table.rows; ++row) {
      const uint32_t bin = bin_of_cell[table.columns[index].cells[row]];
      if (!column.omits_usual || bin != column.usual) visit(row, bin);
    }
  }
}

BinnedRows::BinnedRows(const CodedTable& table, size_t limit) : starts_(table.rows + 2) {
  for (const CodedColumn& column : table.columns) {
    AddColumn({.ends = ChooseBins(column, limit)}, column.row_ends);
  }
  const auto rows = static_cast<uint32_t>(table.rows);
  for (const Vector<uint32_t>& holders : table.items) {
    AddColumn({.ends = {kPresent, kPresent + 1}, .is_item = true},
              std::array<uint32_t, 3>{0, rows - static_cast<uint32_t>(holders.size()), rows});
  }
  // A counting sort, which leaves each row's start one place lower than where it was summed.
  ForEachEntry(table, [&](uint32_t row, uint32_t) { ++starts_[row + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  bins_.resize(starts_.back());
  ForEachEntry(table, [&](uint32_t row, uint32_t bin) { bins_[starts_[row + 1]++] = bin; });
  starts_.pop_back();
}

void BinnedRows::AddColumn(BinnedColumn column, std::span<const uint32_t> row_ends) {
  column.usual = column.first = shares_.size();
  uint32_t before = 0;
  for (const uint32_t end : column.ends) {
    const uint32_t rows = row_ends[end - 1] - before;
    before += rows;
    shares_.push_back(std::max<float>(rows, 0.5F) / row_ends.back());
    if (!column.is_item && shares_.back() > shares_[column.usual]) column.usual = bins() - 1;
  }
  column.omits_usual = column.is_item || shares_[column.usual] >= 0.5F;
  columns_.push_back(std::move(column));
}

}  // namespace ufl::estimate
