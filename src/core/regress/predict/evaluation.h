#pragma once

#include <cstdint>
#include <optional>

#include "core/join/join_walk.h"
#include "core/regress/predict/residual_reader.h"

namespace ufl {

struct Evaluation {
  int64_t rows_used = 0;
  int64_t rows_dropped = 0;  // For a missing value.
  int64_t rows_unseen = 0;   // Complete, but with a level that the model has not seen.
  std::optional<double> rmse;
  std::optional<double> r_squared;  // About these rows' own mean.
};

// How well a model predicts the rows of a join. A key needs only a few numbers, however many terms
// there are.
[[nodiscard]] Evaluation Evaluate(JoinWalk& walk, const Application& application);

}  // namespace ufl
