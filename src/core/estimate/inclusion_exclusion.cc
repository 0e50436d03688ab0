#include "core/estimate/inclusion_exclusion.h"

#include <algorithm>
#include <array>
#include <bit>

namespace ufl::estimate {

std::optional<double> InclusionExclusion::Share(const Question& question) const {
  const QueryItemsets* itemsets = question.itemsets();
  if (itemsets == nullptr) return std::nullopt;
  double sum = 0;
  for (const auto [items, share] : itemsets->entries) {
    if ((items & itemsets->present) != itemsets->present) continue;
    sum += __builtin_parityll(items ^ itemsets->present) == 0 ? share : -share;
  }
  return sum > 1e-12 ? std::min(sum, 1.0) * itemsets->wanted : 0;
}

// Counts the itemsets that mining tried and found rare: each one tries all of its elder siblings.
double InclusionExclusion::Doubt(const QueryItemsets& itemsets) {
  std::array<int, QueryItemsets::kMostItems + 2> siblings{};
  int missing = 1;
  for (const auto [items, share] : itemsets.entries) {
    if ((items & itemsets.present) != itemsets.present) continue;
    const int size = std::popcount(items ^ itemsets.present);
    missing += size == 0 ? itemsets.items - std::popcount(items) - 1 : siblings[size]++ - 1;
    siblings[size + 1] = 0;
  }
  return missing * itemsets.threshold;
}

}  // namespace ufl::estimate
