#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace ufl::estimate {

// Cuts numbers into levels of like frequency. A frequent value has a level to itself, in the middle
// of its ranks, so that the few others stand out.
class Quantiles {
 public:
  static constexpr size_t kLevels = 128;

  // The sample holds no NaN.
  explicit Quantiles(std::vector<double> sample) {
    std::ranges::sort(sample);
    for (size_t cut = 0; cut < kCuts && !sample.empty(); ++cut) {
      cuts_[cut] = sample[cut * sample.size() / kCuts];
      const size_t first = std::ranges::find(cuts_, cuts_[cut]) - cuts_.begin();
      level_at_[cut] = first + cut + (first == cut ? 1 : 0);
    }
  }

  // A search without branches, since this runs for every value that is read.
  [[nodiscard]] uint8_t Level(double value) const {
    size_t cut = 0;
    for (size_t step = kCuts / 2; step > 0; step /= 2) cut += cuts_[cut + step] <= value ? step : 0;
    return value == cuts_[cut] ? level_at_[cut] : 2 * cut + 1;
  }

 private:
  static constexpr size_t kCuts = kLevels / 2;

  std::array<double, kCuts> cuts_{};
  std::array<uint8_t, kCuts> level_at_{};
};

}  // namespace ufl::estimate
