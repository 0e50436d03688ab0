#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/estimate/joins/synopsis.h"

namespace ufl::estimate {

// The rows of a synopsis that pass a query's filters.
class Selection {
 public:
  // Every row.
  explicit Selection(const Synopsis& synopsis);
  // The table's model knows better how many rows pass, so the weights are scaled to `expected`.
  Selection(const Synopsis& synopsis, const Predicate& filter, std::optional<double> expected);

  [[nodiscard]] const Synopsis& synopsis() const { return *synopsis_; }
  [[nodiscard]] bool is_filtered() const { return filtered_; }
  // In the table.
  [[nodiscard]] double rows() const { return rows_; }
  // The part of them that lies in cells which the filter cuts through.
  [[nodiscard]] double doubtful_share() const { return doubtful_share_; }

  // These have an entry for each sampled row that passes: its weight in the synopsis, the rows that
  // it stands for here, and its bin.
  [[nodiscard]] std::span<const float> weights() const {
    return filtered_ ? weights_ : synopsis_->weights();
  }
  [[nodiscard]] std::span<const float> masses() const {
    return filtered_ ? masses_ : synopsis_->weights();
  }
  [[nodiscard]] std::span<const uint16_t> bins(size_t key) const;

 private:
  // Returns their weight.
  double Add(const RowBits& rows);

  const Synopsis* synopsis_;
  bool filtered_ = false;
  double rows_;
  double doubtful_share_ = 0;
  std::vector<uint32_t> places_;
  std::vector<float> weights_;
  std::vector<float> masses_;
  mutable std::vector<std::vector<uint16_t>> bins_;
};

}  // namespace ufl::estimate
