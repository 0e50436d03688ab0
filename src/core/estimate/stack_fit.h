#pragma once

// Fits the stack's weights to queries with known answers. Neither fit keeps a query, only sums
// over them, so more can be added at any time at no cost in bytes.

#include <array>
#include <span>

#include "core/estimate/stack.h"

namespace ufl::estimate {

struct Example {
  Opinions opinions;
  double true_share = 0;
  // To the q-error, smaller shares count as this.
  double one_row = 0;
};

// The lower triangle of a symmetric matrix.
template <class Number, size_t kSize>
using Triangle = std::array<Number, kSize*(kSize + 1) / 2>;

// The paper's equation 5.4. With weights that sum to 1, the squared error is w' E w, where E sums
// the products of the members' errors.
struct SumFit {
  void Add(std::span<const Example> examples);
  // Non-negative, and summing to 1.
  [[nodiscard]] MemberWeights Solve() const;

  double seen = 0;
  Triangle<double, kStackedMembers> products{};
};

// Least squared log q-error, for one kind of term. The examples of earlier calls act through the
// curvature of their loss about the blend that they gave.
struct BlendFit {
  void Add(std::span<const Example> examples);

  Blend blend = kFirstBlend;
  float seen = 0;
  Triangle<float, kBlendParameters> curvature{};
};

// The sum of the squared log q-errors.
[[nodiscard]] double Loss(std::span<const Example> examples, const Blend& blend);

}  // namespace ufl::estimate
