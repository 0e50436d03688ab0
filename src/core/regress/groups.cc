#include "core/regress/groups.h"

#include <algorithm>
#include <numeric>

#include "core/base/interrupt.h"
#include "core/regress/matrix_algebra.h"

namespace ufl {

std::vector<Group> MergeGroups(std::vector<Group> groups, std::span<const Column> columns,
                               LevelOrder order, size_t max_terms) {
  std::vector<std::vector<size_t>> ranks(groups.size());
  for (size_t c = 0; c < columns.size(); ++c) {
    std::vector<std::string> values;
    for (const Group& group : groups) {
      if (const auto& value = group.key[c]) values.push_back(*value);
    }
    const std::vector<size_t> value_ranks = order(columns[c], values);
    auto next = value_ranks.begin();
    for (size_t g = 0; g < groups.size(); ++g)
      ranks[g].push_back(groups[g].key[c] ? *next++ : SIZE_MAX);
  }

  std::vector<size_t> sorted(groups.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, [&](size_t a, size_t b) {
    Poll();
    return ranks[a] < ranks[b];
  });
  std::vector<Group> merged;
  merged.reserve(groups.size());
  for (size_t i = 0; i < sorted.size(); ++i) {
    Poll();
    Group& group = groups[sorted[i]];
    if (i == 0 || ranks[sorted[i - 1]] != ranks[sorted[i]]) {
      merged.push_back(std::move(group));
    } else {
      CofactorMatrix& sum = merged.back().cofactors;
      sum = Combine(sum, Sign::kPlus, group.cofactors, order, max_terms);
    }
  }
  return merged;
}

}  // namespace ufl
