#include "core/estimate/joins/design.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "core/base/interrupt.h"
#include "core/estimate/joins/quantiles.h"

namespace ufl::estimate {
namespace {

// The parts of the sample that go evenly to rows, evenly to bins, by a row's partners under each
// key, by the product of those, and by the rarest of a row's values.
constexpr double kForRows = 0.1;
constexpr double kForBins = 0.4;
constexpr double kForPartners = 0.2;
constexpr double kForProducts = 0.15;
constexpr double kForRarity = 0.15;
constexpr size_t kLevelsTogether = 2;
constexpr float kRareRows = 100;
constexpr int kCappingRounds = 8;
constexpr int kRakingRounds = 8;
constexpr double kHeavyTimesMean = 8;

double PairsOf(const BinnedKey& key) {
  return std::inner_product(key.rows.begin(), key.rows.end(), key.partners.begin(), 0.0);
}

// Filters often ask for the few rows in which a column is not NULL, or not its usual value.
void AddRarity(const KeyRows& table, Vector<float>& importance) {
  Vector<float> rarity(table.size());
  for (const Vector<uint8_t>& levels : table.attributes) {
    Poll();
    std::array<float, Quantiles::kLevels / kLevelsTogether> of_level{};
    for (const uint8_t level : levels) ++of_level[level / kLevelsTogether];
    for (float& rows : of_level) rows = 1 / std::max(rows, kRareRows);
    for (size_t row = 0; row < rarity.size(); ++row) {
      rarity[row] = std::max(rarity[row], of_level[levels[row] / kLevelsTogether]);
    }
  }
  const double total = std::accumulate(rarity.begin(), rarity.end(), 0.0);
  for (size_t row = 0; row < rarity.size() && total > 0; ++row) {
    importance[row] += kForRarity * rarity[row] / total;
  }
}

// They add up to about 1.
Vector<float> Importance(std::span<const BinnedKey> keys, const KeyRows& table) {
  const double share = table.share;
  const size_t rows = keys.front().bins.size();
  Vector<float> importance(rows, static_cast<float>(kForRows / rows));
  Vector<double> products(rows, 1);
  for (const BinnedKey& key : keys) {
    Poll();
    const auto used = static_cast<double>(key.rows.size() - std::ranges::count(key.rows, 0.0F));
    const double pairs = PairsOf(key);
    std::vector<float> of_bin;
    for (size_t bin = 0; bin < key.rows.size(); ++bin) {
      of_bin.push_back((kForBins / used / std::max(key.rows[bin], 1.0F) +
                        kForPartners * key.partners[bin] / pairs) /
                       share / keys.size());
    }
    for (size_t row = 0; row < rows; ++row) {
      importance[row] += of_bin[key.bins[row]];
      products[row] *= key.partners[key.bins[row]];
    }
  }
  const double total = std::accumulate(products.begin(), products.end(), 0.0);
  for (size_t row = 0; row < rows; ++row) importance[row] += kForProducts * products[row] / total;
  AddRarity(table, importance);
  return importance;
}

// No chance can pass 1, and what a certain row leaves goes to the others.
Vector<float> Chances(Vector<float> importance, size_t wanted) {
  if (wanted >= importance.size()) return Vector<float>(importance.size(), 1);
  for (int round = 0; round < kCappingRounds; ++round) {
    Poll();
    double certain = 0;
    double others = 0;
    for (const float chance : importance) (chance >= 1 ? certain : others) += chance;
    const auto scale = static_cast<float>(std::max(wanted - certain, 1.0) / others);
    for (float& chance : importance) chance = chance >= 1 ? 1 : std::min(chance * scale, 1.0F);
  }
  return importance;
}

// The rows, with those of each bin together.
Vector<uint32_t> OrderByBin(const BinnedKey& key) {
  std::vector<uint32_t> places(key.rows.size());
  for (const uint16_t bin : key.bins) ++places[bin];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  Vector<uint32_t> order(key.bins.size());
  for (uint32_t row = 0; row < order.size(); ++row) order[places[key.bins[row]]++] = row;
  return order;
}

// Deville and Tille's pivotal method. Every stretch of the order gets its due within one row, as in
// systematic sampling, but rows that repeat with some period cannot mislead it.
std::vector<uint32_t> DrawInOrder(std::span<const uint32_t> order, std::span<const float> chances) {
  std::mt19937 random(order.size());
  std::uniform_real_distribution<float> uniform;
  std::vector<uint32_t> drawn;
  uint32_t holder = order.front();
  float held = 0;
  for (const uint32_t row : order) {
    const float chance = chances[row];
    if (chance >= 1) {
      drawn.push_back(row);
    } else if (held += chance; held < 1) {
      if (uniform(random) * held <= chance) holder = row;
    } else {
      const bool holder_wins = uniform(random) * (2 - held) < 1 - chance;
      drawn.push_back(holder_wins ? std::exchange(holder, row) : row);
      held -= 1;
    }
  }
  if (uniform(random) < held) drawn.push_back(holder);
  std::ranges::sort(drawn);
  return drawn;
}

// Scales the weights so that they add up to each bin's rows. A row always stands for itself.
void Rake(const BinnedKey& key, WeightedRows& sample) {
  std::vector<double> missing(key.rows.begin(), key.rows.end());
  std::vector<double> stood_for(missing.size());
  for (size_t i = 0; i < sample.rows.size(); ++i) {
    const uint16_t bin = key.bins[sample.rows[i]];
    missing[bin] -= 1;
    stood_for[bin] += sample.weights[i] - 1;
  }
  for (size_t i = 0; i < sample.rows.size(); ++i) {
    const uint16_t bin = key.bins[sample.rows[i]];
    if (stood_for[bin] <= 0) continue;
    sample.weights[i] = 1 + (sample.weights[i] - 1) * std::max(missing[bin], 0.0) / stood_for[bin];
  }
}

}  // namespace

WeightedRows DrawRows(std::span<const BinnedKey> keys, const KeyRows& table, size_t wanted) {
  const Vector<float> chances = Chances(Importance(keys, table), wanted);
  const BinnedKey& finest =
      *std::ranges::max_element(keys, {}, [](const BinnedKey& key) { return key.rows.size(); });
  WeightedRows sample{DrawInOrder(OrderByBin(finest), chances)};
  for (const uint32_t row : sample.rows) sample.weights.push_back(1 / (chances[row] * table.share));
  for (int round = 0; round < kRakingRounds; ++round) {
    for (const BinnedKey& key : keys) Rake(key, sample);
  }
  return sample;
}

std::vector<uint32_t> RowsOfHeavyKeys(std::span<const BinnedKey> keys, const WeightedRows& sample) {
  std::vector<double> times_mean(sample.rows.size());
  for (const BinnedKey& key : keys) {
    if (!key.unique) continue;
    const double mean = PairsOf(key) / std::accumulate(key.rows.begin(), key.rows.end(), 0.0);
    for (size_t i = 0; i < times_mean.size(); ++i) {
      times_mean[i] = std::max(times_mean[i], key.partners[key.bins[sample.rows[i]]] / mean);
    }
  }
  std::vector<uint32_t> heavy;
  for (uint32_t i = 0; i < times_mean.size(); ++i) {
    if (times_mean[i] >= kHeavyTimesMean) heavy.push_back(i);
  }
  std::ranges::stable_sort(heavy, {}, [&](uint32_t i) { return -times_mean[i]; });
  return heavy;
}

}  // namespace ufl::estimate
