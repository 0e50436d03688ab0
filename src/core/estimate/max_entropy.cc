#include "core/estimate/max_entropy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace ufl::estimate {
namespace {

constexpr int kMostSweeps = 200;
constexpr double kTolerance = 1e-6;

// Indexed by the items that a row has.
using Table = std::array<double, size_t{1} << MaxEntropy::kLongestTerm>;

// An itemset's subsets give the whole distribution of its items. Fitting those of the maximal
// itemsets takes far fewer sweeps than fitting one count at a time.
struct Margin {
  uint64_t items;
  Table shares;
};

std::vector<Margin> MarginsOf(const QueryItemsets& itemsets) {
  std::vector<Margin> margins;
  for (auto entry = itemsets.entries.rbegin(); entry != itemsets.entries.rend(); ++entry) {
    const uint64_t items = entry->items;
    if (std::ranges::any_of(margins,
                            [&](const Margin& each) { return (items & ~each.items) == 0; })) {
      continue;
    }
    Margin& margin = margins.emplace_back(Margin{items});
    for (uint64_t having = 0; having <= items; ++having) {
      if ((having & ~items) == 0) margin.shares[having] = itemsets.Exactly(items, having);
    }
  }
  return margins;
}

// Returns how far it was off.
double Fit(const Margin& margin, std::span<double> joint) {
  Table factors{};
  for (size_t row = 0; row < joint.size(); ++row) factors[row & margin.items] += joint[row];
  double off = 0;
  uint64_t having = 0;
  do {
    off = std::max(off, std::abs(factors[having] - margin.shares[having]));
    if (factors[having] > 0) factors[having] = margin.shares[having] / factors[having];
    having = (having - margin.items) & margin.items;
  } while (having != 0);
  for (size_t row = 0; row < joint.size(); ++row) joint[row] *= factors[row & margin.items];
  return off;
}

}  // namespace

std::optional<double> MaxEntropy::Share(const Question& question) const {
  if (question.term().size() > kLongestTerm) return std::nullopt;
  const QueryItemsets& itemsets = *question.itemsets();
  const std::vector<Margin> margins = MarginsOf(itemsets);
  std::vector<double> joint(size_t{1} << itemsets.items, 1);
  double off = 1;
  for (int sweep = 0; sweep < kMostSweeps && off > kTolerance; ++sweep) {
    off = 0;
    for (const Margin& margin : margins) off = std::max(off, Fit(margin, joint));
  }
  return joint[itemsets.present] * itemsets.wanted;
}

}  // namespace ufl::estimate
