#include "core/estimate/mixture.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/vectorize.h"
#include "core/estimate/lanes.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// A tiny float is eight bits from the middle of an IEEE single, and 255 stands for 1.
constexpr int kDroppedBits = 19;
constexpr int32_t kTinyZero = (std::bit_cast<int32_t>(1.0F) >> kDroppedBits) - 255;

constexpr float kLeastLogOdds = -12;
constexpr float kLogOddsStep = 19.0F / 255;

const std::array<float, 256>& TinyOdds() {
  static const std::array<float, 256> probabilities = [] {
    std::array<float, 256> all{};
    for (size_t code = 1; code < all.size(); ++code) {
      all[code] = 1 / (1 + std::exp(-kLeastLogOdds - kLogOddsStep * static_cast<float>(code)));
    }
    all[0] = 1e-9F;
    return all;
  }();
  return probabilities;
}

UFL_VECTORIZED void AddScaled(const uint8_t* tiny, float scale, std::span<float> sums) {
  for (size_t k = 0; k < sums.size(); k += kLanes) {
    const uint8_t* at = tiny + k;
    const Integers codes = {at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
    const Integers bits = ((codes + kTinyZero) << kDroppedBits) & (codes != 0);
    Store(Load<Floats>(&sums[k]) + scale * Load<Floats>(&bits), &sums[k]);
  }
}

UFL_VECTORIZED void MultiplyByRatio(const float* parts, const float* totals,
                                    std::span<float> products) {
  for (size_t k = 0; k < products.size(); k += kLanes) {
    const Floats ratios = Load<Floats>(parts + k) / (Load<Floats>(totals + k) + 1e-30F);
    Store(Load<Floats>(&products[k]) * ratios, &products[k]);
  }
}

}  // namespace

uint8_t ToTinyFloat(float probability) {
  const int32_t rounded = std::bit_cast<int32_t>(probability) + (1 << (kDroppedBits - 1));
  return std::clamp((rounded >> kDroppedBits) - kTinyZero, 0, 255);
}

uint8_t ToTinyOdds(float probability) {
  const float kept = std::clamp(probability, 1e-9F, 0.9999F);
  const float code = (std::log(kept / (1 - kept)) - kLeastLogOdds) / kLogOddsStep;
  return static_cast<uint8_t>(std::clamp(std::round(code), 0.0F, 255.0F));
}

Mixture::Mixture(const stored::Mixture& stored, std::span<const Column> columns)
    : stored_(stored),
      columns_(columns),
      weights_(SpanOf(stored.weights())),
      totals_(stored.columns()->size()) {
  RequireIntact(weights_.size() % kLanes == 0 && totals_.size() <= columns.size());
  RequireIntact(stored.item_odds()->size() == (columns.size() - totals_.size()) * weights_.size());
  RequireIntact(std::ranges::all_of(weights_, [](float each) { return each >= 0 && each <= 1; }));
  for (const stored::MixtureColumn* column : *stored.columns()) {
    RequireIntact(std::ranges::is_sorted(SpanOf(column->bin_ends())));
    RequireIntact(column->membership()->size() == column->bin_ends()->size() * weights_.size());
  }
}

std::vector<float> Mixture::Joint(size_t column, const ValueSet& values) const {
  const stored::MixtureColumn& bins = *stored_.columns()->Get(column);
  const std::span<const uint32_t> ends = SpanOf(bins.bin_ends());
  const Column& cells = columns_[column];
  std::vector<float> joint(weights_.size());
  for (const Span& span : values.spans()) {
    size_t bin = std::upper_bound(ends.begin(), ends.end(), span.begin) - ends.begin();
    for (; bin < ends.size(); ++bin) {
      const double begin = std::max<double>(span.begin, bin > 0 ? ends[bin - 1] : 0);
      if (begin >= span.end) break;
      const double end = std::min<double>(span.end, ends[bin]);
      const auto share = static_cast<float>(cells.ShareBefore(end) - cells.ShareBefore(begin));
      AddScaled(bins.membership()->data() + bin * joint.size(), share, joint);
    }
  }
  return joint;
}

const std::vector<float>& Mixture::Total(size_t column) const {
  if (totals_[column].empty()) totals_[column] = Joint(column, ~ValueSet());
  return totals_[column];
}

void Mixture::Chances(Item item, std::span<float> chances) const {
  const auto [column, cell] = item;
  if (column < totals_.size()) {
    std::ranges::fill(chances, 1);
    return MultiplyByRatio(Joint(column, ValueSet::Between(cell, cell + 1)).data(),
                           Total(column).data(), chances);
  }
  const uint8_t* codes = stored_.item_odds()->data() + (column - totals_.size()) * chances.size();
  const std::array<float, 256>& odds = TinyOdds();
  for (size_t k = 0; k < chances.size(); ++k) chances[k] = odds[codes[k]];
}

double Mixture::KeepItem(const Condition& condition, std::span<float> shares) const {
  const Column& column = columns_[condition.column];
  const double wanted = column.Share(condition.values);
  const std::optional<Literal> literal = column.LiteralOf(condition.values);
  if (!literal) return wanted;
  std::vector<float> chances(shares.size());
  Chances({static_cast<uint32_t>(condition.column), kPresent}, chances);
  float total = 1e-30F;
  for (size_t k = 0; k < shares.size(); ++k) {
    const float chance = literal->present ? chances[k] : 1 - chances[k];
    shares[k] *= chance;
    total += weights_[k] * chance;
  }
  return wanted / total;
}

std::optional<double> Mixture::Share(const Question& question) const {
  std::vector<float> shares(weights_.begin(), weights_.end());
  double factor = 1;
  for (const Condition& condition : question.term()) {
    const auto& [column, values] = condition;
    if (column < totals_.size()) {
      MultiplyByRatio(Joint(column, values).data(), Total(column).data(), shares);
    } else {
      factor *= KeepItem(condition, shares);
    }
  }
  const double sum = std::reduce(shares.begin(), shares.end(), 0.0);
  return sum > 0 ? std::min(sum * factor, 1.0) : 0;
}

}  // namespace ufl::estimate
