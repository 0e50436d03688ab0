#include "core/estimate/joins/key_bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "core/base/interrupt.h"
#include "core/estimate/joins/traits.h"

namespace ufl::estimate {
namespace {

constexpr size_t kBinsPerLoneKey = 4;

struct WeightedKey {
  Traits traits;
  uint32_t number;
  float weight;
};

// A box of a k-d tree, and the best place to cut it.
struct Box {
  explicit Box(std::span<WeightedKey> keys) : keys(keys) {
    Poll();
    const Traits origin = keys.front().traits;
    std::array<float, Traits().size()> sums{};
    std::array<float, Traits().size()> squares{};
    double weight = 0;
    for (const WeightedKey& key : keys) {
      weight += key.weight;
      for (size_t i = 0; i < sums.size(); ++i) {
        const auto step = static_cast<float>(key.traits[i] - origin[i]);
        sums[i] += key.weight * step;
        squares[i] += key.weight * step * step;
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      const double spread = squares[i] - sums[i] * (sums[i] / weight);
      if (spread <= scatter) continue;
      scatter = spread;
      trait = i;
      cut = origin[i] + sums[i] / weight;
    }
  }

  bool operator<(const Box& other) const { return scatter < other.scatter; }

  std::span<WeightedKey> keys;
  double scatter = 0;
  size_t trait = 0;
  double cut = 0;
};

// Cuts the box whose keys differ most, until there are enough.
std::vector<std::span<WeightedKey>> Cluster(std::span<WeightedKey> keys, size_t most) {
  std::vector<std::span<WeightedKey>> done;
  std::priority_queue<Box> boxes;
  if (!keys.empty()) boxes.emplace(keys);
  while (!boxes.empty()) {
    const Box box = boxes.top();
    const bool has_room = boxes.size() + done.size() < most;
    boxes.pop();
    size_t low = 0;
    if (has_room && box.scatter > 0) {
      const auto is_low = [&](const WeightedKey& key) { return key.traits[box.trait] < box.cut; };
      low = box.keys.size() - std::ranges::partition(box.keys, is_low).size();
    }
    if (low == 0 || low == box.keys.size()) {
      done.push_back(box.keys);
    } else {
      boxes.emplace(box.keys.first(low));
      boxes.emplace(box.keys.subspan(low));
    }
  }
  // Neighbours in this order are alike.
  std::ranges::sort(done, {}, &std::span<WeightedKey>::data);
  return done;
}

// For each key that has no bin yet, its share of the degrees raised to `power`, in the mean of the
// columns in which keys repeat.
Vector<float> SharesOfDegrees(const Census& census, const KeyBins& bins, int power) {
  Vector<float> shares(census.keys());
  for (size_t column = 0; column < census.columns().size(); ++column) {
    const Degrees degrees = census.Count(column);
    if (degrees.IsUnique()) continue;
    const auto mass = [&](size_t key) {
      const double degree = bins.of_key[key] == 0 ? degrees.Trusted(key) : 0;
      return power == 1 ? degree : degree * degree;
    };
    double total = 0;
    for (size_t key = 1; key < shares.size(); ++key) total += mass(key);
    total = std::max(total, 1.0) * census.columns().size();
    for (size_t key = 1; key < shares.size(); ++key) shares[key] += mass(key) / total;
  }
  return shares;
}

void SetApartHeaviest(const Census& census, size_t most, KeyBins& bins) {
  const bool all_fit =
      census.keys() <= most && std::ranges::all_of(census.columns(), [](const KeyOfTable& column) {
        return column.table->is_whole();
      });
  const Vector<float> shares = SharesOfDegrees(census, bins, 2);
  Vector<uint32_t> keys;
  for (uint32_t key = 1; key < census.keys(); ++key) {
    if (all_fit || shares[key] > 0) keys.push_back(key);
  }
  bins.last_lone = all_fit ? keys.size() : std::min(keys.size(), most / kBinsPerLoneKey);
  const std::span lone = std::span(keys).first(bins.last_lone);
  std::partial_sort(keys.data(), keys.data() + lone.size(), keys.data() + keys.size(),
                    [&](uint32_t a, uint32_t b) { return shares[a] > shares[b]; });
  for (const uint32_t key : lone) bins.of_key[key] = bins.count++;
}

}  // namespace

KeyBins BinKeys(const Census& census, size_t most) {
  KeyBins bins{Vector<uint16_t>(census.keys())};
  SetApartHeaviest(census, most, bins);
  if (bins.count == census.keys()) return bins;

  // A key matters for itself, for its rows, and for the pairs of its rows.
  const Vector<float> rows = SharesOfDegrees(census, bins, 1);
  const Vector<float> pairs = SharesOfDegrees(census, bins, 2);
  const Vector<Traits> traits = TraitsOfKeys(census);
  const auto count = static_cast<float>(census.keys());
  Vector<WeightedKey> keys;
  keys.reserve(census.keys() - bins.count);
  for (uint32_t key = 1; key < census.keys(); ++key) {
    if (bins.of_key[key] != 0) continue;
    keys.push_back({traits[key], key, 1 + (rows[key] + pairs[key]) * count});
  }
  for (const std::span<WeightedKey> box : Cluster(keys, most - bins.count)) {
    for (const WeightedKey& key : box) bins.of_key[key.number] = bins.count;
    ++bins.count;
  }
  return bins;
}

}  // namespace ufl::estimate
