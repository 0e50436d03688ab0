#pragma once

#include "core/estimate/member.h"

namespace ufl::estimate {

// A Bayesian network over the term's items, in the order of their frequency. An item's parents are
// earlier ones with which it forms a frequent itemset, so their joint distribution is known
// exactly.
class BayesNet : public Member {
 public:
  [[nodiscard]] std::optional<double> Share(const Question& question) const override;
};

}  // namespace ufl::estimate
