#include "core/estimate/completion.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "core/base/vectorize.h"
#include "core/estimate/lanes.h"

namespace ufl::estimate {
namespace {

// Returns the sum of the products.
UFL_VECTORIZED float Multiply(const float* left, const float* right, std::span<float> products) {
  Floats sums{};
  for (size_t k = 0; k < products.size(); k += kLanes) {
    const Floats product = Load<Floats>(left + k) * Load<Floats>(right + k);
    // Subnormal numbers are slow.
    Store(product > 1e-24F ? product : 0, &products[k]);
    sums += product;
  }
  float sum = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) sum += sums[lane];
  return sum;
}

}  // namespace

double CompletedShare(const QueryItemsets& itemsets, const Mixture& mixture) {
  // A line has a number for each cluster.
  const size_t clusters = mixture.weights().size();
  const auto line = [&](std::vector<float>& lines, size_t index) {
    return std::span(lines).subspan(index * clusters, clusters);
  };
  std::vector<float> chances(itemsets.items * clusters);
  // Line `n` is for the latest itemset with `n` items beyond those that must be present.
  std::vector<float> joint((itemsets.items + 1) * clusters);
  std::vector<float> term(mixture.weights().begin(), mixture.weights().end());
  std::ranges::copy(term, joint.begin());
  for (int i = 0; i < itemsets.items; ++i) {
    const std::span<float> item = line(chances, i);
    mixture.Chances(itemsets.named[i], item);
    const bool present = (itemsets.present >> i & 1) != 0;
    if (present) Multiply(joint.data(), item.data(), line(joint, 0));
    for (size_t k = 0; k < clusters; ++k) term[k] *= present ? item[k] : 1 - item[k];
  }
  double sum = std::accumulate(term.begin(), term.end(), 0.0);
  for (const auto [items, share] : itemsets.entries) {
    if ((items & itemsets.present) != itemsets.present) continue;
    const uint64_t beyond = items ^ itemsets.present;
    const int size = std::popcount(beyond);
    const double modelled =
        size == 0 ? std::accumulate(joint.data(), joint.data() + clusters, 0.0)
                  : Multiply(line(joint, size - 1).data(),
                             line(chances, std::countr_zero(beyond)).data(), line(joint, size));
    sum += size % 2 == 0 ? share - modelled : modelled - share;
  }
  return sum > 1e-9 ? std::min(sum, 1.0) : 0;
}

}  // namespace ufl::estimate
