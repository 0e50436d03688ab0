#pragma once

#include <limits>

namespace ufl::count {

// A number of rows, with bounds that hold the truth 95 times in 100.
struct Bounds {
  // The most that the estimate is off from any count in the bounds, as a part of that count.
  [[nodiscard]] double RelativeError() const;

  double estimate = 0;
  double low = 0;
  double high = 0;
};

// An OFFSET and a LIMIT.
struct Window {
  // The rows that are left of so many.
  [[nodiscard]] double Keep(double rows) const;
  [[nodiscard]] Bounds Keep(const Bounds& rows) const;
  // This window over what `inner` leaves.
  [[nodiscard]] Window After(const Window& inner) const;

  double offset = 0;
  double limit = std::numeric_limits<double>::infinity();
};

// For a total that was scaled up from a sample, in which each hit stands for `unit` rows. The
// variance is taken to grow with the total, as that of a count does, so few hits leave more room
// above than below, and none still leave some.
[[nodiscard]] Bounds ScoreBounds(double estimate, double unit);

}  // namespace ufl::count
