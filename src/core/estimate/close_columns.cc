#include "core/estimate/close_columns.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ufl::estimate {
namespace {

constexpr size_t kSpecimensToRead = 64;
constexpr size_t kLeastGaps = 8;
// Columns are close if half of their gaps lie within so many cells of each other.
constexpr double kCloseCells = 8;
constexpr uint32_t kLeastCells = 64;
constexpr size_t kMostCandidates = 6;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Between a column's line of cells and the host's numbers.
struct Axis {
  [[nodiscard]] double Largest(uint32_t cell) const {
    return scales.number_of(column, cells.LargestValue(std::clamp(cell, 1U, cells.cells() - 1)));
  }

  [[nodiscard]] double NumberAt(double position) const {
    if (position <= kFirstValue) return -kInfinity;
    if (position >= cells.cells()) return kInfinity;
    const auto cell = static_cast<uint32_t>(position);
    return std::lerp(Largest(cell - 1), Largest(cell), position - cell);
  }

  [[nodiscard]] double ShareUpTo(double number) const {
    uint32_t cell = 1;
    for (uint32_t end = cells.cells(); cell < end;) {
      const uint32_t middle = cell + (end - cell) / 2;
      if (Largest(middle) <= number) {
        cell = middle + 1;
      } else {
        end = middle;
      }
    }
    if (cell == 1 || cell == cells.cells()) return cells.ShareBefore(cell);
    const double way = (number - Largest(cell - 1)) / (Largest(cell) - Largest(cell - 1));
    return cells.ShareBefore(cell + (std::isfinite(way) ? std::clamp(way, 0.0, 1.0) : 0));
  }

  const Scales& scales;
  size_t column;
  const Column& cells;
};

struct Gaps {
  std::vector<double> sorted;
  // The specimens that have the first column's value. Some may lack the second's.
  double firsts = 0;
};

Gaps GapsBetween(const Specimens& specimens, size_t first, size_t second, const Scales& scales) {
  Gaps gaps;
  const size_t known =
      std::min({specimens.Known(first), specimens.Known(second), kSpecimensToRead});
  for (size_t specimen = 0; specimen < known; ++specimen) {
    const std::optional<SpecimenValue> from = specimens.Value(first, specimen);
    const std::optional<SpecimenValue> to = specimens.Value(second, specimen);
    if (!from || !to || from->cell == 0) continue;
    ++gaps.firsts;
    if (to->cell == 0) continue;
    const double gap = scales.number_of(second, to->bytes) - scales.number_of(first, from->bytes);
    if (!std::isnan(gap)) gaps.sorted.push_back(std::clamp(gap, -1e300, 1e300));
  }
  std::ranges::sort(gaps.sorted);
  return gaps;
}

bool AreClose(std::span<const double> gaps, const Axis& axis, const Span& asked) {
  if (gaps.size() < kLeastGaps) return false;
  double narrowest = kInfinity;
  for (size_t i = gaps.size() / 2; i < gaps.size(); ++i) {
    narrowest = std::min(narrowest, gaps[i] - gaps[i - gaps.size() / 2]);
  }
  const double edge = asked.end < axis.cells.cells() ? asked.end : asked.begin;
  const auto cell = static_cast<uint32_t>(std::min<double>(edge, axis.cells.cells()));
  return narrowest <= kCloseCells * (axis.Largest(cell) - axis.Largest(cell - 1));
}

std::optional<double> ShareByGaps(const Model& model, const Condition& first,
                                  const Condition& second, const Scales& scales) {
  const Axis own{scales, first.column, model.columns()[first.column]};
  const Axis other{scales, second.column, model.columns()[second.column]};
  const Span& asked = first.values.spans().front();
  const Gaps gaps = GapsBetween(model.specimens(), first.column, second.column, scales);
  if (!AreClose(gaps.sorted, own, asked)) return std::nullopt;

  const double least = other.NumberAt(second.values.spans().front().begin);
  const double most = other.NumberAt(second.values.spans().front().end);
  const double begin = own.cells.ShareBefore(asked.begin);
  const double end = own.cells.ShareBefore(asked.end);
  double sum = 0;
  for (const double gap : gaps.sorted) {
    const double from = std::isfinite(least) ? own.ShareUpTo(least - gap) : 0;
    const double to = std::isfinite(most) ? own.ShareUpTo(most - gap) : 1;
    sum += std::max(std::min(end, to) - std::max(begin, from), 0.0);
  }
  return sum / gaps.firsts;
}

bool CutsCell(const Condition& condition) {
  return condition.values != condition.values.TouchedCells();
}

}  // namespace

double CloseColumnsFactor(const Model& model, const Predicate& rows, const Scales& scales) {
  if (rows.terms().size() != 1) return 1;
  std::vector<const Condition*> ranges;
  for (const Condition& condition : rows.terms().front()) {
    const auto& [column, values] = condition;
    if (column < model.table_columns() && !model.specimens().CellsTellValues(column) &&
        model.columns()[column].cells() >= kLeastCells && values.spans().size() == 1 &&
        !values.Holds(0) && ranges.size() < kMostCandidates) {
      ranges.push_back(&condition);
    }
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    for (const Condition* second : std::span(ranges).subspan(i + 1)) {
      const Condition& first = *ranges[i];
      if (!scales.are_alike(first.column, second->column)) continue;
      if (!CutsCell(first) && !CutsCell(*second)) continue;
      const Predicate both =
          Predicate(first.column, first.values).And({second->column, second->values});
      const auto [low, high] = model.Interval(both);
      if (low > high / 2) continue;  // The cells settle most of it.
      const std::optional<double> share = ShareByGaps(model, first, *second, scales);
      const double stacked = share ? model.Share(both) : 0;
      if (share && stacked > 0) return std::clamp(*share, low, high) / stacked;
    }
  }
  return 1;
}

}  // namespace ufl::estimate
