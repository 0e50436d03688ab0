#include "core/estimate/bayes_net.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace ufl::estimate {

std::optional<double> BayesNet::Share(const Question& question) const {
  const QueryItemsets* itemsets = question.itemsets();
  if (itemsets == nullptr) return std::nullopt;
  // In sparse data, that an item is present tells more than that several are absent.
  const auto merit = [&](const QueryItemsets::Entry& entry) {
    return std::tuple(std::popcount(entry.items & itemsets->present), std::popcount(entry.items),
                      entry.share);
  };
  double share = itemsets->wanted;
  // The itemsets whose last item is the same lie together, from that item alone.
  const auto end = itemsets->entries.end();
  for (auto first = itemsets->entries.begin() + 1; first != end && share > 0;) {
    const uint64_t item = first->items;
    const auto next =
        std::ranges::lower_bound(first, end, 2 * item, {}, &QueryItemsets::Entry::items);
    const uint64_t family = std::ranges::max_element(first, next, {}, merit)->items;
    const double joint = itemsets->Exactly(family, itemsets->present);
    share *= joint > 0
                 ? joint / std::max(itemsets->Exactly(family ^ item, itemsets->present), joint)
                 : 0;
    first = next;
  }
  return share;
}

}  // namespace ufl::estimate
