#pragma once

// Fits the mixture by expectation-maximization.

#include <cstdint>
#include <vector>

#include "core/estimate/binned_rows.h"

namespace ufl::estimate {

// What stored::Mixture holds.
struct FittedMixture {
  struct Bins {
    std::vector<uint32_t> ends;
    std::vector<uint8_t> membership;
  };

  std::vector<float> weights;
  std::vector<Bins> columns;
  std::vector<uint8_t> item_odds;
};

// The same rows give the same mixture.
class MixtureFitter {
 public:
  // Places the clusters among the first `rows` rows.
  MixtureFitter(const BinnedRows& binned, size_t rows, size_t clusters);

  // One more iteration, which may read more rows than the others did.
  [[nodiscard]] FittedMixture Settle(size_t rows);

 private:
  void Iterate(size_t rows, size_t batch);
  void CountUsualBins();
  void Maximize();
  [[nodiscard]] float Smoothed(size_t bin, size_t k) const;
  // P(k | bin) for each k.
  [[nodiscard]] std::vector<float> Membership(size_t bin) const;

  const BinnedRows& binned_;
  size_t clusters_;
  size_t padded_;
  size_t next_row_ = 0;
  // A row for each bin. Bin 0 holds every row, so its counts are the clusters' sizes.
  Vector<float> counts_;
  Vector<float> logs_;
};

[[nodiscard]] size_t BytesPerCluster(const BinnedRows& binned);

}  // namespace ufl::estimate
