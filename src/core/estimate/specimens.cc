#include "core/estimate/specimens.h"

#include <algorithm>

#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// The estimate is then within a tenth or so.
constexpr double kEnoughHits = 100;
constexpr double kLeastTrials = 256;
// One more trial cuts the relative variance by 1 / (hits * trials), so where hits are rare it pays
// to stop with fewer.
constexpr double kFewestHits = 32;
constexpr double kMostHitsTimesTrials = 50'000;

bool IsEnough(const Tally& tally) {
  if (tally.trials < kLeastTrials || tally.hits < kFewestHits) return false;
  return tally.hits >= kEnoughHits || tally.hits * tally.trials >= kMostHitsTimesTrials;
}

}  // namespace

Specimens::Specimens(const stored::Model& stored, const Sample& sample,
                     std::span<const Column> columns)
    : stored_(stored),
      sample_(sample),
      columns_(columns),
      places_(SpanOf(stored.specimen_places())) {
  RequireIntact(stored.specimens()->size() <= stored.columns()->size());
  RequireIntact(std::ranges::all_of(places_, [&](uint32_t row) { return row < sample.rows(); }));
  for (const stored::Specimens* column : *stored.specimens()) {
    RequireIntact(column->rows() <= (places_.empty() ? sample.rows() : places_.size()));
    if (column->in_cells()) continue;
    RequireIntact(column->width() > 0
                      ? column->values()->size() == size_t{column->rows()} * column->width()
                      : column->ends()->size() == column->rows());
  }
}

bool Specimens::CellsTellValues(size_t column) const {
  return column < stored_.specimens()->size() && stored_.specimens()->Get(column)->in_cells();
}

size_t Specimens::Known(size_t column) const {
  if (CellsTellValues(column)) return places_.empty() ? sample_.rows() : places_.size();
  return column < stored_.specimens()->size() ? stored_.specimens()->Get(column)->rows() : 0;
}

std::optional<SpecimenValue> Specimens::Value(size_t column, size_t specimen) const {
  const uint32_t cell = sample_.CellOf(column, PlaceOf(specimen));
  if (cell == 0) return SpecimenValue{};
  const stored::Specimens& kept = *stored_.specimens()->Get(column);
  if (kept.in_cells()) return SpecimenValue{cell, columns_[column].LargestValue(cell)};
  if (std::ranges::binary_search(SpanOf(kept.missing()), specimen)) return std::nullopt;

  const std::span<const uint32_t> ends = SpanOf(kept.ends());
  const auto start = [&](size_t number) -> size_t {
    return kept.width() > 0 || number == 0 ? number * kept.width() : ends[number - 1];
  };
  const size_t begin = start(specimen);
  const size_t end = start(specimen + 1);
  RequireIntact(begin <= end && end <= kept.values()->size());
  return SpecimenValue{cell,
                       {reinterpret_cast<const char*>(kept.values()->data()) + begin, end - begin}};
}

Tally Specimens::Try(const RowBits& rows, size_t known, size_t allowance,
                     FunctionRef<std::optional<bool>(size_t)> passes) const {
  Tally tally;
  const bool may_see_all =
      static_cast<double>(known) >= stored_.table_rows() && CountRows(rows) <= allowance;
  size_t specimen = 0;
  for (; specimen < known && tally.trials < static_cast<double>(allowance); ++specimen) {
    if (IsEnough(tally) && !may_see_all) break;
    const size_t place = PlaceOf(specimen);
    const uint64_t onwards = rows[place / 64] >> (place % 64);
    if (onwards == 0 && places_.empty()) specimen |= 63;
    if ((onwards & 1) == 0) continue;
    if (const std::optional<bool> verdict = passes(specimen)) {
      ++tally.trials;
      tally.hits += *verdict ? 1 : 0;
    }
  }
  tally.seen = static_cast<double>(std::min(specimen, known)) / stored_.table_rows();
  return tally;
}

}  // namespace ufl::estimate
