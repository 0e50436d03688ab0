#pragma once

// Fits the mixture by expectation-maximization.

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/cells.h"

namespace ufl::estimate {

// What stored::Mixture holds.
struct FittedMixture {
  struct Bins {
    std::vector<uint32_t> ends;
    std::vector<uint8_t> membership;
  };

  std::vector<float> weights;
  std::vector<Bins> columns;
};

// At most `limit` bins for each column, as yet without their membership.
[[nodiscard]] std::vector<FittedMixture::Bins> ChooseBins(std::span<const CodedColumn> columns,
                                                          size_t limit);

// The same rows give the same mixture.
[[nodiscard]] FittedMixture FitMixture(std::span<const CodedColumn> columns, size_t rows,
                                       std::vector<FittedMixture::Bins> bins, size_t clusters);

}  // namespace ufl::estimate
