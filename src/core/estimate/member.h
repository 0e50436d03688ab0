#pragma once

#include <optional>
#include <string_view>

#include "core/estimate/predicate.h"

namespace ufl::estimate {

// One model in the stack of Pavlov and Smyth, "Approximate Query Answering by Model Averaging".
class Member {
 public:
  virtual ~Member() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // The share of the table's rows that satisfy the term; nothing if this member cannot tell.
  [[nodiscard]] virtual std::optional<double> Share(const Conjunction& term) const = 0;
};

}  // namespace ufl::estimate
