#include "core/count/page_sample.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ufl::count {
namespace {

// Rare pages that count nothing, or the most, can all be missed, and then leave no trace in the
// variance. The bounds allow for so many parts' worth of each. The second figure sets the cost of
// every small count, so it is the least that keeps the worst such table above 90 in 100.
constexpr double kMissedEmptyParts = 3.7;
constexpr double kMissedFullParts = 2;

}  // namespace

PageSample::Part PageSample::Draw(uint64_t begin, uint64_t end) {
  return {begin, end, begin + XXH3_64bits_withSeed(&begin, sizeof begin, end) % (end - begin)};
}

// If not all of the longest parts can be halved, those that are lie evenly among the others.
void PageSample::HalveLongest(uint64_t most, std::vector<uint64_t>& drawn) {
  const uint64_t longest = std::ranges::max(parts_, {}, &Part::Length).Length();
  const auto is_long = [&](const Part& part) { return 3 * part.Length() >= 2 * longest; };
  const uint64_t candidates = std::ranges::count_if(parts_, is_long);
  Vector<Part> halved;
  halved.reserve(parts_.size() + std::min(most, candidates));
  uint64_t credit = 0;
  for (Part part : parts_) {
    if (is_long(part)) credit += std::min(most, candidates);
    if (credit < candidates) {
      halved.push_back(part);
      continue;
    }
    credit -= candidates;
    const uint64_t middle = part.begin + part.Length() / 2;
    const bool keeps_first = part.page < middle;
    const Part other = keeps_first ? Draw(middle, std::exchange(part.end, middle))
                                   : Draw(std::exchange(part.begin, middle), middle);
    halved.push_back(keeps_first ? part : other);
    halved.push_back(keeps_first ? other : part);
    drawn.push_back(other.page);
  }
  parts_ = std::move(halved);
}

std::vector<uint64_t> PageSample::Grow(uint64_t size) {
  size = std::min(size, pages_);
  std::vector<uint64_t> drawn;
  if (parts_.empty() && size > 0) drawn.push_back(parts_.emplace_back(Draw(0, pages_)).page);
  while (parts_.size() < size) HalveLongest(size - parts_.size(), drawn);
  std::ranges::sort(drawn);
  return drawn;
}

void PageSample::Add(uint64_t page, double count) {
  std::ranges::lower_bound(parts_, page, {}, &Part::page)->count += count;
}

Bounds PageSample::Total(double most) const {
  double seen = 0;
  double total = 0;
  double variance = 0;
  double gap = 0;  // The unread pages in the part of a typical page.
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const auto length = static_cast<double>(part.Length());
    const double before = part.count - parts_[(i > 0 ? i : parts_.size()) - 1].count;
    const double after = part.count - parts_[i + 1 < parts_.size() ? i + 1 : 0].count;
    seen += part.count;
    total += length * part.count;
    variance += length * (length - 1) * (before * before + after * after) / 4;
    gap += (length - 1) * length / static_cast<double>(pages_);
    most = std::max(most, part.count);
  }
  if (total == 0) return ScoreBounds(0, gap * most);
  const Bounds bounds = ScoreBounds(total, variance / total);
  const double lacking = kMissedEmptyParts * gap * total / static_cast<double>(pages_);
  const double hidden = kMissedFullParts * gap * most;
  return {total, std::max(total - std::hypot(total - bounds.low, lacking), seen),
          total + std::hypot(bounds.high - total, hidden)};
}

}  // namespace ufl::count
