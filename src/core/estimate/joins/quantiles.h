#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace ufl::estimate {

// Cuts numbers into levels of like frequency.
class Quantiles {
 public:
  static constexpr size_t kLevels = 64;

  // The sample holds no NaN.
  explicit Quantiles(std::vector<double> sample) {
    std::ranges::sort(sample);
    for (size_t level = 1; level < kLevels && !sample.empty(); ++level) {
      floors_[level] = sample[level * sample.size() / kLevels];
    }
  }

  // A search without branches, since this runs for every value that is read.
  [[nodiscard]] uint8_t Level(double value) const {
    size_t level = 0;
    for (size_t step = kLevels / 2; step > 0; step /= 2) {
      level += floors_[level + step] <= value ? step : 0;
    }
    return level;
  }

 private:
  std::array<double, kLevels> floors_{};
};

}  // namespace ufl::estimate
