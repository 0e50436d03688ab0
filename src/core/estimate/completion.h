#pragma once

// Inclusion-exclusion errs by taking every rare itemset for 0, and the mixture by missing the
// counts of the frequent ones. Taking the rare ones from the mixture cures most of both. There are
// too many of them to list, so the sum is turned round:
//
//   P(term) = mixture(term) + sum over the frequent itemsets S of +-(P(S) - mixture(S)).

#include "core/estimate/mixture.h"
#include "core/estimate/query_itemsets.h"

namespace ufl::estimate {

// The itemsets are stored ones, not the sample's.
[[nodiscard]] double CompletedShare(const QueryItemsets& itemsets, const Mixture& mixture);

}  // namespace ufl::estimate
