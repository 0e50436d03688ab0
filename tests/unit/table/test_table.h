#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/table/row_source.h"

namespace ufl {

// An input held in memory. A value column is levels if `is_level` says so, and then holds codes.
class TestTable final : public RowSource, private Batch {
 public:
  void Scan(FunctionRef<void(Batch&)> consume) override {
    ++scans;
    for (start_ = 0; start_ < rows; start_ += size) {
      size = std::min<size_t>(300, rows - start_);
      keys.clear();
      for (const auto& column : key_columns) keys.push_back({&column[start_]});
      consume(*this);
    }
  }

  size_t rows = 0;
  std::vector<std::vector<int64_t>> key_columns;
  std::vector<std::vector<double>> value_columns;
  std::vector<bool> is_level;
  int scans = 0;

 private:
  std::span<const ValueColumn> Load(std::span<const uint32_t> picked) override {
    numbers_.assign(value_columns.size(), {});
    codes_.assign(value_columns.size(), {});
    loaded_.clear();
    for (size_t c = 0; c < value_columns.size(); ++c) {
      for (const uint32_t row : picked) numbers_[c].push_back(value_columns[c][start_ + row]);
      if (c < is_level.size() && is_level[c])
        codes_[c].assign(numbers_[c].begin(), numbers_[c].end());
      loaded_.push_back(codes_[c].empty() ? ValueColumn{numbers_[c].data()}
                                          : ValueColumn{.codes = codes_[c].data()});
    }
    return loaded_;
  }

  size_t start_ = 0;
  std::vector<std::vector<double>> numbers_;
  std::vector<std::vector<uint32_t>> codes_;
  std::vector<ValueColumn> loaded_;
};

}  // namespace ufl
