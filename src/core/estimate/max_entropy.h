#pragma once

#include "core/estimate/member.h"

namespace ufl::estimate {

// Of the distributions over the term's items that agree with every frequent itemset, the one of
// greatest entropy, by iterative proportional fitting. Its time doubles with each item.
class MaxEntropy : public Member {
 public:
  static constexpr size_t kLongestTerm = 8;

  [[nodiscard]] std::optional<double> Share(const Question& question) const override;
};

}  // namespace ufl::estimate
