#include "core/estimate/column.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

constexpr double kEdge = 1e-9;
constexpr std::array<float, kPresent + 1> kOneValueEach{1, 1, 1};
constexpr std::array<uint32_t, kPresent + 1> kNoValues{};

}  // namespace

Column::Column(const stored::Column& stored)
    : Column(SpanOf(stored.row_ends()), SpanOf(stored.distinct()), SpanOf(stored.value_ends()),
             {reinterpret_cast<const char*>(stored.values()->data()), stored.values()->size()}) {}

Column::Column(std::span<const uint32_t, kPresent + 1> row_ends)
    : Column(row_ends, kOneValueEach, kNoValues, "") {}

Column::Column(std::span<const uint32_t> row_ends, std::span<const float> distinct,
               std::span<const uint32_t> value_ends, std::string_view values)
    : row_ends_(row_ends), distinct_(distinct), value_ends_(value_ends), values_(values) {
  RequireIntact(cells() > 0 && distinct_.size() == cells() && value_ends_.size() == cells());
  RequireIntact(std::ranges::is_sorted(row_ends_) && row_ends_.back() > 0);
  RequireIntact(std::ranges::is_sorted(value_ends_) && value_ends_.back() <= values_.size());
  RequireIntact(std::ranges::all_of(distinct_, [](float values) { return values >= 1; }));
}

double Column::ShareBefore(double position) const {
  if (position >= cells()) return 1;
  const auto cell = static_cast<uint32_t>(position);
  const double before = cell > 0 ? row_ends_[cell - 1] : 0;
  return (before + (position - cell) * (row_ends_[cell] - before)) / row_ends_.back();
}

double Column::Share(const ValueSet& values) const {
  double share = 0;
  for (const Span& span : values.spans()) share += ShareBefore(span.end) - ShareBefore(span.begin);
  return share;
}

std::string_view Column::LargestValue(uint32_t cell) const {
  return values_.substr(value_ends_[cell - 1], value_ends_[cell] - value_ends_[cell - 1]);
}

Span Column::Locate(const Constant& constant) const {
  uint32_t cell = 1;
  bool is_largest = false;
  for (uint32_t end = cells(); cell < end && !is_largest;) {
    const uint32_t middle = cell + (end - cell) / 2;
    const int order = constant.compare(LargestValue(middle));
    is_largest = order == 0;
    if (order <= 0) cell = is_largest ? middle : middle + 1;
    if (order > 0) end = middle;
  }
  const double begin = cell;
  if (cell == cells()) return {begin, begin};
  const double width = 1.0 / distinct_[cell];
  if (is_largest) return {begin + 1 - width, begin + 1};
  if (width == 1 || cell == 1) return {begin, begin};
  const double way = constant.interpolate(LargestValue(cell - 1), LargestValue(cell));
  // This is a guess, so it touches neither edge: no set may pass for the whole cell by it.
  const double least = width + kEdge;
  const double end = std::clamp(std::isnan(way) ? 0.5 : way, least, std::max(1 - width, least));
  return {begin + (end - width), begin + end};
}

bool Column::IsItem(uint32_t cell) const {
  if (cell >= cells() || RowsIn(cell) == 0 || RowsIn(cell) == row_ends_.back()) return false;
  return distinct_[cell] == 1 && (!is_binary() || cell == (has_nulls() ? 0 : 2));
}

std::optional<Literal> Column::LiteralOf(const ValueSet& values) const {
  // The places where the set begins or ends, inside the cells that have rows.
  const double first = has_nulls() ? 0 : kFirstValue;
  std::array<double, 2> cuts{};
  size_t count = 0;
  bool holds_first = false;
  for (const Span& span : values.spans()) {
    holds_first |= span.begin <= first && span.end > first;
    for (const double cut : {span.begin, span.end}) {
      if (cut <= first || cut >= cells()) continue;
      if (count == cuts.size() || cut != std::floor(cut)) return std::nullopt;
      cuts[count++] = cut;
    }
  }
  const auto cell = static_cast<uint32_t>(cuts[0]);
  if (count == 1 && cell - 1 == first && IsItem(cell - 1)) return Literal{cell - 1, holds_first};
  const double end = count == 2 ? cuts[1] : cells();
  if (count > 0 && end == cell + 1 && IsItem(cell)) return Literal{cell, !holds_first};
  return std::nullopt;
}

ValueSet AnyOf(std::vector<Span> places) {
  std::ranges::sort(places, {}, &Span::begin);
  double taken = 0;
  for (Span& place : places) {
    const double shift = std::max(taken - place.begin, 0.0);
    place = {place.begin + shift, std::min(place.end + shift, std::ceil(place.end))};
    taken = std::max(taken, place.end);
  }
  return ValueSet(std::move(places));
}

}  // namespace ufl::estimate
