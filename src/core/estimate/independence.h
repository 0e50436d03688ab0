#pragma once

#include <span>

#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

// The product of the columns' own shares.
class Independence : public Member {
 public:
  explicit Independence(std::span<const Column> columns) : columns_(columns) {}

  [[nodiscard]] std::string_view name() const override { return "independence"; }

  [[nodiscard]] std::optional<double> Share(const Conjunction& term) const override {
    double share = 1;
    for (const auto& [column, values] : term) share *= columns_[column].Share(values);
    return share;
  }

 private:
  std::span<const Column> columns_;
};

}  // namespace ufl::estimate
