#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/estimate/value_set.h"

namespace ufl::estimate {

struct Condition {
  size_t column;
  ValueSet values;
};

// Conditions on different columns, all of which hold.
using Conjunction = std::vector<Condition>;

// The rows for which a Boolean clause is true, as conjunctions that share no row. Their counts add
// up, so a model only ever has to answer a conjunction. There is no NOT: under SQL's three values
// "false" is a predicate of its own, which the caller builds by De Morgan's laws.
class Predicate {
 public:
  // Bounds the work of one estimate.
  static constexpr size_t kMaxTerms = 32;

  // No row.
  Predicate() = default;
  Predicate(size_t column, ValueSet values);
  [[nodiscard]] static Predicate EveryRow();

  [[nodiscard]] const std::vector<Conjunction>& terms() const { return terms_; }

  // Nothing where the result would have more than kMaxTerms terms.
  [[nodiscard]] std::optional<Predicate> And(const Predicate& other) const;
  [[nodiscard]] std::optional<Predicate> Or(const Predicate& other) const;

 private:
  std::vector<Conjunction> terms_;
};

}  // namespace ufl::estimate
