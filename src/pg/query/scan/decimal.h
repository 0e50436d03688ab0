#pragma once

// A numeric, read in place. The server's own accessors copy it or go through text; its layout is
// private to numeric.c, but it is the format on disk, which pg_upgrade keeps.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

#include "core/base/double_double.h"

namespace ufl::pg {

class Decimal {
 public:
  // `bytes` follow the value's length word.
  explicit Decimal(std::string_view bytes);

  // Exact to 31 digits. Infinite beyond the range of a double.
  [[nodiscard]] DoubleDouble Value() const;

  // Writes bytes that equal values share, whatever their scale, and returns their count. They
  // number at most four more than the value's own.
  size_t WriteCanonical(char* out) const;

 private:
  enum class Sign : uint8_t { kPositive, kNegative, kNotANumber, kInfinity, kMinusInfinity };

  static constexpr int kBase = 10000;
  static constexpr std::array<double, 6> kExactPowers = {1, 1e4, 1e8, 1e12, 1e16, 1e20};
  static constexpr std::array<double, 6> kInversePowers = {1, 1e-4, 1e-8, 1e-12, 1e-16, 1e-20};

  static DoubleDouble Scaled(DoubleDouble value, int power);
  [[nodiscard]] int64_t Digit(size_t position) const {
    int16_t digit = 0;
    std::memcpy(&digit, digits_.data() + position * sizeof digit, sizeof digit);
    return digit;
  }

  Sign sign_ = Sign::kPositive;
  int16_t weight_ = 0;       // The power of 10,000 of the first digit.
  std::string_view digits_;  // Base 10,000, with no zeros at either end.
};

inline DoubleDouble Decimal::Scaled(DoubleDouble value, int power) {
  constexpr int kStep = kExactPowers.size() - 1;
  for (; power > 0; power -= std::min(power, kStep)) {
    value = value * DoubleDouble{kExactPowers[std::min(power, kStep)]};
    if (!std::isfinite(value.hi)) return {std::numeric_limits<double>::infinity()};
  }
  for (; power < 0; power += std::min(-power, kStep))
    value = value / DoubleDouble{kExactPowers[std::min(-power, kStep)]};
  return value;
}

inline Decimal::Decimal(std::string_view bytes) {
  uint16_t header = 0;
  std::memcpy(&header, bytes.data(), sizeof header);
  const int format = header >> 14;
  if (format == 2) {  // Short: the sign, six bits of scale and seven of weight.
    sign_ = (header & 0x2000) != 0 ? Sign::kNegative : Sign::kPositive;
    weight_ = static_cast<int16_t>((header & 0x3F) - (header & 0x40));
    digits_ = bytes.substr(2);
  } else if (format == 3) {
    sign_ = header == 0xD000   ? Sign::kInfinity
            : header == 0xF000 ? Sign::kMinusInfinity
                               : Sign::kNotANumber;
  } else {
    sign_ = format == 1 ? Sign::kNegative : Sign::kPositive;
    std::memcpy(&weight_, bytes.data() + 2, sizeof weight_);
    digits_ = bytes.substr(4);
  }
}

inline DoubleDouble Decimal::Value() const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (sign_ == Sign::kNotANumber) return {std::numeric_limits<double>::quiet_NaN()};
  if (sign_ > Sign::kNotANumber) return {sign_ == Sign::kInfinity ? kInfinity : -kInfinity};

  // Most amounts have a digit or two and a few decimals, and which of those is hard to predict.
  const size_t digits = digits_.size() / 2;
  const auto decimals = static_cast<size_t>(static_cast<int>(digits) - 1 - weight_);
  if (digits - 1 < 2 && decimals < kExactPowers.size()) {
    const int64_t whole = Digit(digits - 1) + Digit(0) * kBase * static_cast<int64_t>(digits - 1);
    const auto numerator = static_cast<double>(sign_ == Sign::kNegative ? -whole : whole);
    const double rounded = numerator * kInversePowers[decimals];
    return DoubleDouble::Sum(
        rounded, Fma(-rounded, kExactPowers[decimals], numerator) * kInversePowers[decimals]);
  }

  // Three digits fit a double, and ten are more than a double-double holds.
  const size_t count = std::min<size_t>(digits, 10);
  int64_t leading = 0;
  size_t at = 0;
  for (; at < std::min<size_t>(count, 3); ++at) leading = leading * kBase + Digit(at);
  DoubleDouble value{static_cast<double>(leading)};
  for (; at < count; ++at)
    value = value * DoubleDouble{kBase} + DoubleDouble{static_cast<double>(Digit(at))};
  value = Scaled(value, weight_ + 1 - static_cast<int>(count));
  return sign_ == Sign::kNegative ? -value : value;
}

inline size_t Decimal::WriteCanonical(char* out) const {
  const std::array<int16_t, 2> header = {static_cast<int16_t>(sign_),
                                         digits_.empty() ? int16_t{0} : weight_};
  std::memcpy(out, header.data(), sizeof header);
  return sizeof header + digits_.copy(out + sizeof header, digits_.size());
}

}  // namespace ufl::pg
