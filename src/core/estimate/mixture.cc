#include "core/estimate/mixture.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/vectorize.h"
#include "core/estimate/lanes.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// A tiny float is eight bits from the middle of an IEEE single, and 255 stands for 1.
constexpr int kDroppedBits = 19;
constexpr int32_t kTinyZero = (std::bit_cast<int32_t>(1.0F) >> kDroppedBits) - 255;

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

Mixture::Mixture(const stored::Mixture& stored, std::span<const Column> columns)
    : stored_(stored),
      columns_(columns),
      weights_(SpanOf(stored.weights())),
      totals_(columns.size()) {
  RequireIntact(weights_.size() % kLanes == 0 && stored.columns()->size() == columns.size());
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

std::optional<double> Mixture::Share(const Conjunction& term) const {
  std::vector<float> shares(weights_.begin(), weights_.end());
  for (const auto& [column, values] : term) {
    MultiplyByRatio(Joint(column, values).data(), Total(column).data(), shares);
  }
  return std::reduce(shares.begin(), shares.end(), 0.0);
}

}  // namespace ufl::estimate
