#include "core/estimate/sample.h"

#include <algorithm>

#include "core/estimate/stored.h"

namespace ufl::estimate {

Sample::Sample(const stored::Sample& stored, std::span<const Column> columns, double table_rows)
    : stored_(stored), columns_(columns), table_rows_(table_rows) {
  RequireIntact(rows() > 0 && rows() <= table_rows && stored.columns()->size() == columns.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    RequireIntact(stored.columns()->Get(column)->planes()->size() ==
                  WordsFor(rows()) * RangeOf(column).Bits());
  }
}

size_t Sample::rows() const { return stored_.rows(); }

CellRange Sample::RangeOf(size_t column) const {
  return CellRange::Of(columns_[column].has_nulls(), columns_[column].cells());
}

void Sample::Keep(const Condition& condition, RowBits& rows) const {
  KeepRows(SpanOf(stored_.columns()->Get(condition.column)->planes()), RangeOf(condition.column),
           condition.values.TouchedCells(), rows);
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

std::optional<double> Sample::Share(const Conjunction& term) const {
  const Evidence evidence = Examine(term);
  return evidence.hits > 0 ? evidence.hits / evidence.trials : 0;
}

}  // namespace ufl::estimate
