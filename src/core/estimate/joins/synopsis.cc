#include "core/estimate/joins/synopsis.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/estimate/joins/design.h"
#include "core/estimate/joins/synopsis_generated.h"
#include "core/estimate/learn.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// Planning passes over the rows many times, so they grow slowly with the budget.
constexpr double kRowsPerRootOfBytes = 20;
constexpr size_t kLeastRows = 16;
constexpr size_t kSlackBytes = 128;
// A first guess at what a row's cells take.
constexpr size_t kLeastBytesPerRow = 8;
constexpr double kShrinking = 0.95;
// The noise of a bin without a sampled row.
constexpr double kUnknown = 1e30;

Vector<uint8_t> Serialize(std::span<const BinnedKey> keys, const WeightedRows& sample,
                          const LearnedModel& model) {
  flatbuffers::FlatBufferBuilder out;
  out.ForceVectorAlignment(model.bytes.size(), 1, sizeof(uint64_t));
  const auto model_bytes = out.CreateVector(model.bytes.data(), model.bytes.size());
  const auto of_each_row = [&](auto value_of) {
    std::vector<decltype(value_of(0))> values(model.sample_origins.size());
    std::ranges::transform(model.sample_origins, values.begin(), value_of);
    return values;
  };
  std::vector<flatbuffers::Offset<stored::SynopsisKey>> stored_keys;
  for (const BinnedKey& key : keys) {
    const auto bins = of_each_row([&](uint32_t row) { return key.bins[sample.rows[row]]; });
    stored_keys.push_back(stored::CreateSynopsisKeyDirect(out, &key.rows, &key.present, &key.keys,
                                                          &bins, key.unique));
  }
  const auto weights =
      out.CreateVector(of_each_row([&](uint32_t row) { return sample.weights[row]; }));
  stored::FinishSynopsisBuffer(
      out, stored::CreateSynopsis(out, model_bytes, weights, out.CreateVector(stored_keys)));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

const stored::Synopsis& Verified(std::span<const uint8_t> bytes) {
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  RequireIntact(stored::VerifySynopsisBuffer(verifier));
  return *stored::GetSynopsis(bytes.data());
}

bool AreCounts(std::span<const float> numbers) {
  return std::ranges::all_of(numbers, [](float x) { return std::isfinite(x) && x >= 0; });
}

SynopsisKey ReadKey(const stored::SynopsisKey& stored, std::span<const float> weights) {
  SynopsisKey key{SpanOf(stored.rows()), SpanOf(stored.present()), SpanOf(stored.keys()),
                  SpanOf(stored.bins()), stored.unique()};
  const size_t bins = key.rows.size();
  RequireIntact(key.present.size() == bins && key.keys.size() == bins &&
                key.bins.size() == weights.size() && std::ranges::max(key.bins) < bins);
  RequireIntact(AreCounts(key.rows) && AreCounts(key.present) && AreCounts(key.keys));
  key.all_keys = std::accumulate(key.keys.begin(), key.keys.end(), 0.0);
  key.weight.resize(bins);
  key.noise.resize(bins);
  std::vector<double> sampled(bins);
  for (size_t row = 0; row < weights.size(); ++row) {
    const double weight = weights[row];
    key.weight[key.bins[row]] += weight;
    key.noise[key.bins[row]] += weight * (weight - 1);
    ++sampled[key.bins[row]];
  }
  for (size_t bin = 0; bin < bins; ++bin) {
    const double weight = key.weight[bin];
    // Rows that are certain to be drawn stand for no others, so some can be left unspoken for.
    const double unspoken = std::max(key.rows[bin] - weight, 0.0);
    key.noise[bin] = sampled[bin] == 0
                         ? kUnknown
                         : (key.noise[bin] + unspoken * unspoken) / std::pow(weight + unspoken, 2);
  }
  return key;
}

}  // namespace

Vector<uint8_t> LearnSynopsis(std::span<const BinnedKey> keys, const KeyRows& table, size_t budget,
                              FunctionRef<const TrainingRows&(std::span<const uint32_t>)> read) {
  size_t fixed = kSlackBytes;
  for (const BinnedKey& key : keys) fixed += key.rows.size() * kBytesPerBin + kSlackBytes;
  const size_t room = budget - std::min(budget, fixed);
  const size_t per_row = sizeof(float) + keys.size() * sizeof(uint16_t);
  size_t wanted = std::min<size_t>(kRowsPerRootOfBytes * std::sqrt(budget),
                                   room / (per_row + kLeastBytesPerRow));
  while (wanted >= kLeastRows) {
    const WeightedRows sample = DrawRows(keys, table, wanted);
    const size_t rows = sample.rows.size();
    const std::vector<uint32_t> notable = RowsOfHeavyKeys(keys, sample);
    LearnedModel model;
    try {
      model =
          Learn(read(sample.rows),
                {.budget = room - rows * per_row, .only_sample = true, .notable_rows = notable});
    } catch (const Error& error) {
      if (error.kind != ErrorKind::kLimitExceeded) throw;
    }
    if (model.sample_rows == rows) return Serialize(keys, sample, model);
    // The rows that are left out make room for the others.
    wanted = kShrinking * std::midpoint(model.sample_rows, std::min(rows, 2 * model.sample_rows));
  }
  return {};
}

Synopsis::Synopsis(std::span<const uint8_t> bytes) : model_(SpanOf(Verified(bytes).model())) {
  const stored::Synopsis& stored = *stored::GetSynopsis(bytes.data());
  weights_ = SpanOf(stored.weights());
  RequireIntact(weights_.size() == model_.sample().rows() && AreCounts(weights_) &&
                stored.keys()->size() > 0);
  for (const stored::SynopsisKey* key : *stored.keys()) keys_.push_back(ReadKey(*key, weights_));
  table_rows_ = std::accumulate(keys_[0].rows.begin(), keys_[0].rows.end(), 0.0);
  RequireIntact(table_rows_ > 0);
}

size_t Synopsis::WorkingBytes() const {
  size_t bytes = model_.WorkingBytes();
  for (const SynopsisKey& key : keys_) bytes += 2 * key.rows.size() * sizeof(double);
  return bytes;
}

}  // namespace ufl::estimate
