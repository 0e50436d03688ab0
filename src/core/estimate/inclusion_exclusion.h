#pragma once

#include "core/estimate/member.h"

namespace ufl::estimate {

// For a term that wants the items P and none of N:
//
//   P(term) = sum over subsets S of N of (-1)^|S| * P(all of P and S).
//
// Itemsets that are not frequent count as 0, so the answer is exact if none is missing.
class InclusionExclusion : public Member {
 public:
  [[nodiscard]] std::optional<double> Share(const Question& question) const override;

  // About how much the missing itemsets could add up to, as a share of the table.
  [[nodiscard]] static double Doubt(const QueryItemsets& itemsets);
};

}  // namespace ufl::estimate
