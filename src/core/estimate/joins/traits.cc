#include "core/estimate/joins/traits.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "core/base/interrupt.h"
#include "core/estimate/joins/quantiles.h"

namespace ufl::estimate {
namespace {

constexpr double kStepsPerDoubling = 12;
// Having no row at all decides a semi join.
constexpr double kStepsForPresence = 18;
constexpr double kStepsPerDeviation = 20;
constexpr double kMiddle = 128;
// The part of a column's variance that must lie between keys.
constexpr double kLeastBond = 0.05;
constexpr size_t kKeysForQuantiles = 4096;
// Order only breaks ties, unless little else is known.
constexpr uint8_t kLevelsPerWeakStep = 8;

struct Trait {
  Vector<uint8_t> steps;
  double variance = 0;
};

uint8_t Step(double value) { return static_cast<uint8_t>(std::clamp(value, 0.0, 255.0)); }

// Keeps those that differ most among the keys.
class Shortlist {
 public:
  void Offer(Vector<uint8_t> steps) {
    Poll();
    uint64_t sum = 0;
    uint64_t squares = 0;
    for (const uint64_t step : std::span(steps).subspan(1)) {
      sum += step;
      squares += step * step;
    }
    const auto count = static_cast<double>(steps.size() - 1);
    const double variance = squares / count - std::pow(sum / count, 2);
    if (!(variance > 0)) return;
    traits_.push_back({std::move(steps), variance});
    std::ranges::stable_sort(traits_, std::greater(), &Trait::variance);
    traits_.resize(std::min(traits_.size(), Traits().size()));
  }

  [[nodiscard]] Vector<Traits> ByKey(size_t keys) const {
    Vector<Traits> by_key(keys);
    for (size_t trait = 0; trait < traits_.size(); ++trait) {
      Poll();
      for (size_t key = 0; key < keys; ++key) by_key[key][trait] = traits_[trait].steps[key];
    }
    return by_key;
  }

 private:
  std::vector<Trait> traits_;
};

Vector<uint8_t> DegreeSteps(const Degrees& degrees) {
  Poll();
  Vector<uint8_t> steps(degrees.rows.size());
  for (size_t key = 1; key < steps.size(); ++key) {
    const auto degree = static_cast<float>(degrees.Trusted(key));
    if (degree > 0) steps[key] = Step(kStepsForPresence + kStepsPerDoubling * std::log2(degree));
  }
  return steps;
}

// Each key's mean level, scaled by how much the key tells of it: the intraclass correlation of a
// one-way analysis of variance. Nothing if it tells little.
std::optional<Vector<uint8_t>> MeanSteps(std::span<const uint32_t> numbers, const Degrees& degrees,
                                         std::span<const uint8_t> levels) {
  Poll();
  Vector<uint32_t> sums(degrees.rows.size());
  uint64_t squares = 0;
  for (size_t row = 0; row < numbers.size(); ++row) {
    sums[numbers[row]] += levels[row];
    squares += numbers[row] != 0 ? levels[row] * levels[row] : 0;
  }
  double total = 0;
  double between = 0;
  for (size_t key = 1; key < sums.size(); ++key) {
    const double sum = sums[key];
    total += sum;
    between += sum * sum / std::max(degrees.rows[key], 1U);
  }
  const auto rows = static_cast<double>(degrees.RowsWithKey());
  const double mean = total / rows;
  const double variance = squares / rows - mean * mean;
  const double bond = 1 - (squares - between) / (rows - degrees.Present()) / variance;
  if (!(bond >= kLeastBond && variance > 0)) return std::nullopt;

  Vector<uint8_t> steps(sums.size(), kMiddle);
  const double scale = kStepsPerDeviation / std::sqrt(variance);
  for (size_t key = 1; key < sums.size(); ++key) {
    if (degrees.Trusted(key) == 0) continue;
    const double degree = degrees.rows[key];
    const double belief = degree * bond / (degree * bond + 1 - bond);
    steps[key] = Step(kMiddle + scale * belief * (sums[key] / degree - mean));
  }
  return steps;
}

// Serial keys tell the time, and show where the tables' ranges overlap.
Vector<uint8_t> OrderSteps(const Census& census) {
  const bool all_whole = std::ranges::all_of(
      census.columns(), [](const KeyOfTable& column) { return column.table->is_whole(); });
  std::vector<double> sample;
  for (size_t key = 1; key < census.keys(); key += census.keys() / kKeysForQuantiles + 1) {
    sample.push_back(static_cast<double>(census.Value(key)));
  }
  const Quantiles quantiles(std::move(sample));
  Vector<uint8_t> steps(census.keys());
  for (size_t key = 1; key < steps.size(); ++key) {
    if (key % (1U << 16) == 0) Poll();
    steps[key] = quantiles.Level(static_cast<double>(census.Value(key))) /
                 (all_whole ? kLevelsPerWeakStep : 2);
  }
  return steps;
}

}  // namespace

Vector<Traits> TraitsOfKeys(const Census& census) {
  Shortlist shortlist;
  if (census.columns().front().values().ordered) shortlist.Offer(OrderSteps(census));
  for (size_t column = 0; column < census.columns().size(); ++column) {
    const Degrees degrees = census.Count(column);
    shortlist.Offer(DegreeSteps(degrees));
    if (degrees.IsUnique()) continue;
    const KeyOfTable& key = census.columns()[column];
    for (size_t attribute = 0; attribute < key.table->attributes.size(); ++attribute) {
      if (std::ranges::count(key.values().own_attributes, attribute) > 0) continue;
      auto steps = MeanSteps(census.Numbers(column), degrees, key.table->attributes[attribute]);
      if (steps) shortlist.Offer(std::move(*steps));
    }
  }
  return shortlist.ByKey(census.keys());
}

}  // namespace ufl::estimate
