#include "core/estimate/cell_verdicts.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace ufl::estimate {
namespace {

constexpr size_t kMostRuns = 64;
constexpr size_t kSpecimensToCompare = 48;
constexpr size_t kMostDisagreements = 2;
// A few runs may be short, as one day among years is. Many short ones are chance hits.
constexpr size_t kMostShortRuns = 1;
constexpr double kLeastCellsPerRun = 3;

using Judge = FunctionRef<std::optional<bool>(const SpecimenValue&)>;

// The largest values of a key's cells come at even steps, so all of them can agree on `id % 2 = 0`.
bool CellsSpeakForValues(const Model& model, size_t column, Judge judge) {
  if (model.specimens().Known(column) < kSpecimensToCompare) return false;
  size_t disagreements = 0;
  for (size_t specimen = 0; specimen < kSpecimensToCompare; ++specimen) {
    const std::optional<SpecimenValue> value = model.specimens().Value(column, specimen);
    if (!value || value->cell == 0) continue;
    const SpecimenValue largest{value->cell, model.columns()[column].LargestValue(value->cell)};
    if (judge(*value) != judge(largest) && ++disagreements > kMostDisagreements) return false;
  }
  return true;
}

bool AreLongRuns(std::span<const Span> runs) {
  double cells = 0;
  size_t count = 0;
  for (const Span& run : runs) {
    if (run.end <= kFirstValue) continue;
    cells += run.end - run.begin;
    ++count;
  }
  return count > 0 &&
         (count <= kMostShortRuns || cells >= kLeastCellsPerRun * static_cast<double>(count));
}

}  // namespace

std::optional<CellVerdicts> JudgeCells(const Model& model, size_t column, Judge judge) {
  const Column& cells = model.columns()[column];
  const bool exact = model.specimens().CellsTellValues(column);
  if (!exact && !CellsSpeakForValues(model, column, judge)) return std::nullopt;
  std::vector<Span> passed;
  std::vector<Span> failed;
  for (uint32_t cell = cells.has_nulls() ? 0 : 1; cell < cells.cells(); ++cell) {
    const std::optional<bool> verdict = judge({cell, cell > 0 ? cells.LargestValue(cell) : ""});
    if (!verdict) continue;
    std::vector<Span>& runs = *verdict ? passed : failed;
    if (runs.empty() || runs.back().end < cell) runs.push_back({static_cast<double>(cell), 0});
    runs.back().end = cell + 1;
    if (runs.size() > kMostRuns) return std::nullopt;
  }
  if (!exact && !(AreLongRuns(passed) && AreLongRuns(failed))) return std::nullopt;
  return CellVerdicts{ValueSet(std::move(passed)), ValueSet(std::move(failed))};
}

}  // namespace ufl::estimate
