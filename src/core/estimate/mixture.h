#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

namespace stored {
struct Mixture;
}

// A probability in a byte: four bits of exponent, four of mantissa, and 0 below 2^-15.
[[nodiscard]] uint8_t ToTinyFloat(float probability);
// A probability in a byte, by the logarithm of its odds, which is as fine near 1 as near 0.
[[nodiscard]] uint8_t ToTinyOdds(float probability);

// Clusters inside which the columns are independent:
//
//   P(term) = sum over k of P(k) * product over conditions c of P(c | k).
//
// It stores P(k | bin) and takes P(bin) from the column, so rounding never loses a rare value,
// and a condition that covers part of a bin gets that part's exact rows. For an array's element
// it stores P(present | k), which is half the size.
class Mixture : public Member {
 public:
  Mixture(const stored::Mixture& stored, std::span<const Column> columns);

  [[nodiscard]] std::optional<double> Share(const Question& question) const override;

  // P(k) for each cluster k, in whole lanes.
  [[nodiscard]] std::span<const float> weights() const { return weights_; }
  // P(the item | k).
  void Chances(Item item, std::span<float> chances) const;

 private:
  // P(the column's value is in `values`, and k), for each cluster k.
  [[nodiscard]] std::vector<float> Joint(size_t column, const ValueSet& values) const;
  [[nodiscard]] const std::vector<float>& Total(size_t column) const;
  // Multiplies each cluster's share by P(the condition | k). Returns the factor that makes up for
  // the rounding of those.
  double KeepItem(const Condition& condition, std::span<float> shares) const;

  const stored::Mixture& stored_;
  std::span<const Column> columns_;
  std::span<const float> weights_;
  // Joint() of all values, computed at a column's first use.
  mutable std::vector<std::vector<float>> totals_;
};

}  // namespace ufl::estimate
