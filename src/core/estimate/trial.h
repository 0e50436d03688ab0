#pragma once

// Scores a draft on queries drawn from the training rows.
//
// Where those are only part of the table, the members on trial may see only half of them, and the
// other half stands for the rows that were not read. Where they are the table, its counts are the
// very ones to be estimated, and nothing is held back.

#include <vector>

#include "core/estimate/draft.h"
#include "core/estimate/drawn_queries.h"

namespace ufl::estimate {

[[nodiscard]] Split SplitOf(const TrainingRows& training);

class Trial {
 public:
  Trial(const Draft& draft, const Split& split);

  // Fits the draft's weights, for a sample of so many rows. Returns the loss that remains.
  double FitWeights(Draft& draft, size_t sample_rows) const;

 private:
  Split split_;
  std::vector<Predicate> queries_;
  std::vector<double> true_shares_;
};

}  // namespace ufl::estimate
