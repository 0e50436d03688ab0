#include "core/estimate/tally.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ufl::estimate {
namespace {

constexpr double kOddsOnGuess = 3;
// With so many hits, even a guess that explains them has only half a say.
constexpr double kHitsWorthGuess = 32;

}  // namespace

// Either the guess is right, or the share is drawn from Jeffreys' prior, Beta(1/2, 1/2).
double Tally::Share(double guess) const {
  if (trials == 0) return guess;
  const double misses = trials - hits;
  const double share = std::clamp(guess, 1e-12, 1 - 1e-12);
  const double if_right = hits * std::log(share) + misses * std::log1p(-share);
  const double if_wrong = std::lgamma(hits + 0.5) + std::lgamma(misses + 0.5) -
                          std::lgamma(trials + 1) - std::log(std::numbers::pi);
  const double trust =
      kOddsOnGuess / (kOddsOnGuess + std::exp(if_wrong - if_right)) / (1 + hits / kHitsWorthGuess);
  double counted = (hits + 0.5) / (trials + 1);
  if (hits == 0) counted = std::min(counted, share);
  if (misses == 0) counted = std::max(counted, share);
  return std::lerp(std::pow(share, trust) * std::pow(counted, 1 - trust), hits / trials, seen);
}

}  // namespace ufl::estimate
