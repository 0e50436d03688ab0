#include "core/estimate/learn.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/base/interrupt.h"
#include "core/estimate/bit_planes.h"
#include "core/estimate/cells.h"
#include "core/estimate/drawn_queries.h"
#include "core/estimate/mixture_fit.h"
#include "core/estimate/model.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// The most of the budget that each part takes. The sample has the rest.
constexpr double kCellsShare = 0.2;
constexpr double kMixtureShare = 0.4;

constexpr size_t kDefaultClusters = 256;
constexpr size_t kRowsPerCluster = 32;
constexpr size_t kBudgetPerBin = 192;
constexpr size_t kDrawnQueries = 1000;
// Room for the weights, and for padding that depends on the sizes of vectors.
constexpr size_t kSlackBytes = 64;

CellRange RangeOf(const CodedColumn& column) {
  return CellRange::Of(column.row_ends[0] > 0, column.row_ends.size());
}

// A model before it is stored. Its sample is the first so many of the training rows.
struct Draft {
  [[nodiscard]] Vector<uint8_t> Serialize(size_t sample_rows, double table_rows,
                                          const Weights& weights = {}) const;

  const TrainingRows& training;
  std::vector<CodedColumn> columns;
  FittedMixture mixture;
};

Vector<uint8_t> Draft::Serialize(size_t sample_rows, double table_rows,
                                 const Weights& weights) const {
  flatbuffers::FlatBufferBuilder out;
  std::vector<flatbuffers::Offset<stored::Column>> cells;
  std::vector<flatbuffers::Offset<stored::MixtureColumn>> bins;
  std::vector<flatbuffers::Offset<stored::SampleColumn>> samples;
  for (const CodedColumn& column : columns) {
    Poll();
    const std::vector<uint8_t> values(column.values.begin(), column.values.end());
    cells.push_back(stored::CreateColumnDirect(out, &column.row_ends, &column.distinct,
                                               &column.value_ends, &values));
    const auto planes = ToPlanes(std::span(column.cells).first(sample_rows), RangeOf(column));
    samples.push_back(
        stored::CreateSampleColumn(out, out.CreateVector(planes.data(), planes.size())));
  }
  bins.reserve(columns.size());
  for (const FittedMixture::Bins& column : mixture.columns) {
    bins.push_back(stored::CreateMixtureColumnDirect(out, &column.ends, &column.membership));
  }
  const auto stored_mixture = stored::CreateMixtureDirect(out, &mixture.weights, &bins);
  const auto stored_sample = stored::CreateSampleDirect(out, sample_rows, &samples);
  const auto stored_weights =
      stored::CreateWeightsDirect(out, &weights.members, weights.shape, weights.shape_growth);
  stored::FinishModelBuffer(
      out, stored::CreateModelDirect(out, table_rows, training.rows, training.independent_draws,
                                     &cells, stored_mixture, stored_sample, stored_weights));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

size_t AddMixture(Draft& draft, const LearnOptions& options) {
  const size_t columns = std::max<size_t>(draft.columns.size(), 1);
  auto bins = ChooseBins(draft.columns,
                         std::clamp<size_t>(options.budget / columns / kBudgetPerBin, 4, 64));
  size_t bytes_per_cluster = sizeof(float);
  for (const FittedMixture::Bins& column : bins) bytes_per_cluster += column.ends.size();
  const auto bytes = static_cast<size_t>(kMixtureShare * static_cast<double>(options.budget));
  const size_t affordable = std::max(bytes / bytes_per_cluster / kLanes * kLanes, kLanes);
  const size_t useful = std::clamp<size_t>(draft.training.rows / kRowsPerCluster, 1,
                                           draft.columns.size() > 1 ? kDefaultClusters : 1);
  const size_t clusters = std::min(options.clusters.value_or(useful), affordable);
  draft.mixture = FitMixture(draft.columns, draft.training.rows, std::move(bins), clusters);
  return clusters;
}

size_t AffordableSampleRows(const Draft& draft, size_t budget) {
  size_t bytes_per_vector = 0;
  for (const CodedColumn& column : draft.columns) {
    bytes_per_vector += RangeOf(column).Bits() * sizeof(Words);
  }
  const size_t least = draft.Serialize(1, draft.training.table_rows).size() + kSlackBytes;
  if (least > budget) {
    throw Error(ErrorKind::kLimitExceeded,
                "the budget is too small for " + std::to_string(draft.columns.size()) + " columns",
                "", "Learn the table with a larger budget.");
  }
  return (1 + (budget - least) / std::max<size_t>(bytes_per_vector, 1)) * kRowsPerVector;
}

// The training rows stand in for the table, so the sample on trial holds at most half of them.
Weights FitOnDrawnQueries(const Draft& draft, size_t sample_rows) {
  const size_t rows = draft.training.rows;
  const auto table_rows = static_cast<double>(rows);
  const Vector<uint8_t> trial_bytes =
      draft.Serialize(std::min(sample_rows, (rows + 1) / 2), table_rows);
  const Vector<uint8_t> truth_bytes = draft.Serialize(rows, table_rows);
  const Model trial(trial_bytes);
  const Model truth(truth_bytes);
  std::vector<Example> examples;
  for (const Conjunction& query : DrawQueries(draft.columns, std::min(kDrawnQueries, rows / 8))) {
    examples.push_back(
        {trial.Consult(query), static_cast<double>(truth.sample().Hits(query)) / table_rows});
  }
  return FitWeights(examples, trial.members().size(), 1 / table_rows);
}

}  // namespace

size_t TrainingRowsWanted(size_t budget, size_t columns) {
  constexpr size_t kMostValues = 8'000'000;
  const size_t rows = std::max(std::clamp<size_t>(budget / 2, 30'000, 200'000), budget / 12);
  return std::min(rows, kMostValues / std::max<size_t>(columns, 4));
}

LearnedModel Learn(const TrainingRows& training, const LearnOptions& options) {
  const auto cell_bytes = static_cast<size_t>(kCellsShare * static_cast<double>(options.budget));
  Draft draft{training, CodeColumns(training, cell_bytes)};
  LearnedModel learned{.clusters = AddMixture(draft, options)};

  const auto asked_rows =
      static_cast<size_t>(std::ceil(options.sample_fraction.value_or(1) * training.table_rows));
  learned.sample_rows =
      std::min({asked_rows, size_t{training.rows}, AffordableSampleRows(draft, options.budget)});
  learned.cut_short = learned.clusters < options.clusters.value_or(0) ||
                      (options.sample_fraction && learned.sample_rows < asked_rows);
  learned.bytes = draft.Serialize(learned.sample_rows, training.table_rows,
                                  FitOnDrawnQueries(draft, learned.sample_rows));
  return learned;
}

}  // namespace ufl::estimate
