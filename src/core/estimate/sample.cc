#include "core/estimate/sample.h"

#include <algorithm>

#include "core/base/interrupt.h"
#include "core/estimate/item_runs.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

constexpr size_t kMostItemBytes = 2 << 20;

}  // namespace

Sample::Sample(const stored::Sample& stored, std::span<const Column> columns, double table_rows)
    : stored_(stored),
      columns_(columns),
      table_rows_(table_rows),
      item_rows_(stored.item_ends()->size()) {
  const std::span<const uint32_t> ends = SpanOf(stored.item_ends());
  RequireIntact(rows() > 0 && rows() <= table_rows &&
                stored.columns()->size() + ends.size() == columns.size());
  RequireIntact(std::ranges::is_sorted(ends) &&
                (ends.empty() || ends.back() <= stored.item_runs()->size()));
  for (size_t column = 0; column < stored.columns()->size(); ++column) {
    const auto& planes = *stored.columns()->Get(column)->planes();
    RequireIntact(planes.size() == WordsFor(rows()) * RangeOf(column).Bits());
    // The verifier aligns a vector's length, which is narrower than these.
    RequireIntact(planes.size() == 0 ||
                  reinterpret_cast<uintptr_t>(planes.Data()) % alignof(uint64_t) == 0);
  }
}

size_t Sample::rows() const { return stored_.rows(); }

CellRange Sample::RangeOf(size_t column) const {
  return CellRange::Of(columns_[column].has_nulls(), columns_[column].cells());
}

uint32_t Sample::CellOf(size_t column, size_t row) const {
  const std::span<const uint64_t> planes = SpanOf(stored_.columns()->Get(column)->planes());
  const size_t words = WordsFor(rows());
  uint32_t code = 0;
  for (size_t bit = 0; bit * words < planes.size(); ++bit) {
    code |= (planes[bit * words + row / 64] >> (row % 64) & 1) << bit;
  }
  const CellRange range = RangeOf(column);
  RequireIntact(range.first + code < range.end);
  return range.first + code;
}

size_t Sample::WorkingBytes() const {
  return std::min(item_rows_.size() * WordsFor(rows()) * sizeof(uint64_t), kMostItemBytes);
}

const RowBits& Sample::RowsWith(size_t item) const {
  if (!item_rows_[item].empty()) return item_rows_[item];
  const size_t bytes = WordsFor(rows()) * sizeof(uint64_t);
  if (item_bytes_ + bytes > kMostItemBytes) {
    for (RowBits& kept : item_rows_) kept = RowBits();
    item_bytes_ = 0;
  }
  const uint32_t begin = item > 0 ? stored_.item_ends()->Get(item - 1) : 0;
  item_rows_[item] = ReadRuns(SpanOf(stored_.item_runs()).subspan(begin), rows());
  item_bytes_ += bytes;
  return item_rows_[item];
}

void Sample::Keep(const Condition& condition, RowBits& rows) const {
  const auto& [column, values] = condition;
  if (column < stored_.columns()->size()) {
    return KeepRows(SpanOf(stored_.columns()->Get(column)->planes()), RangeOf(column),
                    values.TouchedCells(), rows);
  }
  const RowBits& present = RowsWith(column - stored_.columns()->size());
  if (!values.Holds(kAbsent)) Intersect(rows, present);
  if (!values.Holds(kPresent)) Subtract(rows, present);
}

RowBits Sample::Rows(const Predicate& predicate, Cells cells) const {
  RowBits found = predicate.needs_all() ? FirstRows(rows()) : RowBits(WordsFor(rows()));
  for (const auto& part : predicate.parts()) {
    (predicate.needs_all() ? Intersect : Unite)(found, Rows(*part, cells));
  }
  for (const Conjunction& term : predicate.terms()) {
    Poll();
    RowBits kept = FirstRows(rows());
    for (const auto& [column, values] : term) {
      Keep({column, cells == Cells::kWhole ? values.WholeCells() : values}, kept);
    }
    Unite(found, kept);
  }
  return found;
}

size_t Sample::Hits(const Conjunction& term) const {
  RowBits kept = FirstRows(rows());
  for (const Condition& condition : term) Keep(condition, kept);
  return CountRows(kept);
}

Evidence Sample::Examine(const Conjunction& term) const {
  const Condition* rarest = nullptr;
  double rarest_share = 1;
  double wanted = 1;  // The part of the touched cells that the term asks for.
  for (const Condition& condition : term) {
    const Column& column = columns_[condition.column];
    const double asked = column.Share(condition.values);
    if (asked <= 0) return {.hits = 0, .trials = static_cast<double>(rows()), .seen = 1};
    const double touched = column.Share(condition.values.TouchedCells());
    wanted *= asked / touched;
    if (touched < rarest_share) {
      rarest = &condition;
      rarest_share = touched;
    }
  }
  RowBits kept = FirstRows(rows());
  if (rarest != nullptr) Keep(*rarest, kept);
  const auto candidates = static_cast<double>(CountRows(kept));
  if (candidates == 0) return {};
  for (const Condition& condition : term) {
    if (&condition != rarest) Keep(condition, kept);
  }
  return {.hits = static_cast<double>(CountRows(kept)),
          .trials = candidates / (rarest_share * wanted),
          .seen = std::min(candidates / (rarest_share * table_rows_), 1.0)};
}

std::optional<double> Sample::Share(const Question& question) const {
  return Examine(question.term()).Share();
}

}  // namespace ufl::estimate
