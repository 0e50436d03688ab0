#pragma once

// The only door to Boost.Math, which is slow to compile.

namespace ufl {

[[nodiscard]] double StudentQuantile(double probability, double degrees);

// The chance that F exceeds `f`. With one degree above, that of |t| exceeding its root.
[[nodiscard]] double FisherTail(double f, double upper_degrees, double lower_degrees);

}  // namespace ufl
