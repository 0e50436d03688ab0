#include "core/estimate/value_set.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ufl::estimate {

ValueSet::ValueSet(std::vector<Span> spans) : spans_(std::move(spans)) {
  std::ranges::sort(spans_, {}, &Span::begin);
  size_t kept = 0;
  for (const Span span : spans_) {
    if (span.begin >= span.end) continue;
    if (kept > 0 && span.begin <= spans_[kept - 1].end) {
      spans_[kept - 1].end = std::max(spans_[kept - 1].end, span.end);
    } else {
      spans_[kept++] = span;
    }
  }
  spans_.resize(kept);
}

ValueSet ValueSet::Between(double begin, double end) {
  return ValueSet(std::vector<Span>{{begin, end}});
}

bool ValueSet::Holds(double position) const {
  const auto span = std::ranges::upper_bound(spans_, position, {}, &Span::end);
  return span != spans_.end() && span->begin <= position;
}

ValueSet ValueSet::TouchedCells() const {
  std::vector<Span> cells = spans_;
  for (Span& span : cells) span = {std::floor(span.begin), std::ceil(span.end)};
  return ValueSet(std::move(cells));
}

ValueSet ValueSet::WholeCells() const { return ~(~*this).TouchedCells(); }

ValueSet ValueSet::operator~() const {
  std::vector<Span> gaps;
  gaps.reserve(spans_.size() + 1);
  double begin = 0;
  for (const Span& span : spans_) gaps.push_back({std::exchange(begin, span.end), span.begin});
  gaps.push_back({begin, kLineEnd});
  return ValueSet(std::move(gaps));
}

ValueSet ValueSet::operator|(const ValueSet& other) const {
  std::vector<Span> both = spans_;
  both.insert(both.end(), other.spans_.begin(), other.spans_.end());
  return ValueSet(std::move(both));
}

}  // namespace ufl::estimate
