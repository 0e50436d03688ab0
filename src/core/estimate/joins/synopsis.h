#pragma once

// What one table keeps for its joins: the rows in each bin of each key, and a weighted sample whose
// rows know their bins. The sample has cells of its own, so it outlasts the table's model.

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/estimate/joins/domain.h"
#include "core/estimate/model.h"
#include "core/estimate/training.h"

namespace ufl::estimate {

// A key's bins take so many bytes each.
inline constexpr size_t kBytesPerBin = 12;

// `read` gives the values of some of the rows that were read, valid until its next call. Empty if
// the budget is too small.
[[nodiscard]] Vector<uint8_t> LearnSynopsis(
    std::span<const BinnedKey> keys, const KeyRows& table, size_t budget,
    FunctionRef<const TrainingRows&(std::span<const uint32_t>)> read);

struct SynopsisKey {
  // For each bin, as in BinnedKey.
  std::span<const float> rows;
  std::span<const float> present;
  std::span<const float> keys;
  // For each row of the sample.
  std::span<const uint16_t> bins;
  bool unique;
  double all_keys = 0;
  // For each bin, the weight of its sampled rows, and the variance of their mean as a part of one
  // row's. That is 0 if the sample holds the whole bin.
  std::vector<double> weight;
  std::vector<double> noise;
};

// Two keys of one domain do, unless a synopsis is damaged. No others may be joined.
[[nodiscard]] inline bool HaveSameBins(const SynopsisKey& a, const SynopsisKey& b) {
  return a.rows.size() == b.rows.size();
}

class Synopsis {
 public:
  // A view of `bytes`, which are aligned to 8 and outlive it. Throws if they are damaged.
  explicit Synopsis(std::span<const uint8_t> bytes);

  // To read clauses by. Its own answers ignore the weights.
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] std::span<const float> weights() const { return weights_; }
  [[nodiscard]] std::span<const SynopsisKey> keys() const { return keys_; }
  [[nodiscard]] double table_rows() const { return table_rows_; }
  // About the most that it keeps beside the stored bytes.
  [[nodiscard]] size_t WorkingBytes() const;

 private:
  Model model_;
  std::span<const float> weights_;
  std::vector<SynopsisKey> keys_;
  double table_rows_ = 0;
};

}  // namespace ufl::estimate
