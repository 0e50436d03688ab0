#include "core/count/bounds.h"

#include <algorithm>
#include <cmath>

namespace ufl::count {
namespace {

// Above the normal 1.96: the variance is itself estimated, and a sample stops when it looks small.
constexpr double kStandardErrors = 2.1;

}  // namespace

double Bounds::RelativeError() const {
  if (low <= 0) return std::numeric_limits<double>::infinity();
  return std::max((estimate - low) / low, (high - estimate) / high);
}

double Window::Keep(double rows) const { return std::clamp(rows - offset, 0.0, limit); }

Bounds Window::Keep(const Bounds& rows) const {
  return {Keep(rows.estimate), Keep(rows.low), Keep(rows.high)};
}

Window Window::After(const Window& inner) const {
  return {inner.offset + offset, Keep(inner.limit)};
}

Bounds ScoreBounds(double estimate, double unit) {
  const double pull = kStandardErrors * kStandardErrors * unit / 2;
  const double spread = std::sqrt(pull * (2 * estimate + pull));
  return {estimate, std::max(estimate + pull - spread, 0.0), estimate + pull + spread};
}

}  // namespace ufl::count
