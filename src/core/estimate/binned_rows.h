#pragma once

// The training rows as the mixture and the tree see them. A bin is a run of a column's cells. A row
// is the list of its bins, less those that most rows have, so a sparse row is short.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/cells.h"

namespace ufl::estimate {

// Bins are numbered through all columns. Bin 0 holds every row.
struct BinnedColumn {
  [[nodiscard]] size_t end() const { return first + ends.size(); }

  std::vector<uint32_t> ends;  // The cell at which each bin ends.
  uint32_t first = 0;
  uint32_t usual = 0;  // The bin with the most rows; for an array's element, its absence.
  bool omits_usual = false;
  bool is_item = false;
};

class BinnedRows {
 public:
  // A column has at most `limit` bins, which is at least 3.
  BinnedRows(const CodedTable& table, size_t limit);

  [[nodiscard]] std::span<const BinnedColumn> columns() const { return columns_; }
  [[nodiscard]] size_t bins() const { return shares_.size(); }
  // Never 0.
  [[nodiscard]] float Share(size_t bin) const { return shares_[bin]; }
  // In order, from bin 0.
  [[nodiscard]] std::span<const uint32_t> Row(size_t row) const {
    return std::span(bins_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }
  [[nodiscard]] size_t BinsPerRow() const { return bins_.size() / (starts_.size() - 1); }

 private:
  void AddColumn(BinnedColumn column, std::span<const uint32_t> row_ends);
  template <class Visit>
  void ForEachEntry(const CodedTable& table, const Visit& visit) const;

  std::vector<BinnedColumn> columns_;
  std::vector<float> shares_ = {1};
  Vector<uint32_t> starts_;
  Vector<uint32_t> bins_;
};

}  // namespace ufl::estimate
