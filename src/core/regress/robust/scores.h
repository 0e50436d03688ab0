#pragma once

// The middle of the sandwich: the products of the scores w e x, of each row or summed by cluster.
//
// A residual e is a sum over the inputs, so its square is no product of theirs, as a weight is.
// But (1, e, e²) is, in a ring where a product adds the residuals. Sums in that ring go up and down
// the join tree as counts do.

#include <cstdint>
#include <optional>

#include "core/join/join_walk.h"
#include "core/regress/predict/residual_reader.h"

namespace ufl {

struct ScoreProducts {
  // Among the predictor's slopes, each less its effect's centre, and last the constant 1.
  SymmetricMatrix products;
  int64_t clusters = 0;
};

// `cluster` is the position of a column of levels in the root's input.
// `precise` sums in double-double.
[[nodiscard]] ScoreProducts SumScores(JoinWalk& walk, const Application& application,
                                      std::optional<size_t> cluster, bool precise);

}  // namespace ufl
