#pragma once

#include <span>

#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

// The product of the columns' own shares.
class Independence : public Member {
 public:
  explicit Independence(std::span<const Column> columns) : columns_(columns) {}

  [[nodiscard]] std::optional<double> Share(const Question& question) const override {
    double share = 1;
    for (const auto& [column, values] : question.term()) share *= columns_[column].Share(values);
    return share;
  }

 private:
  std::span<const Column> columns_;
};

}  // namespace ufl::estimate
