#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/function_ref.h"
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
//
// A clause that would need too many terms stays a tree of ANDs and ORs, which only the sample can
// answer. It has parts in place of terms.
class Predicate {
 public:
  using Parts = std::vector<std::shared_ptr<const Predicate>>;

  // These bound the work of one estimate.
  static constexpr size_t kMaxTerms = 64;
  static constexpr size_t kMaxConditions = 400;

  // No row.
  Predicate() = default;
  Predicate(size_t column, ValueSet values);
  [[nodiscard]] static Predicate EveryRow();

  [[nodiscard]] const std::vector<Conjunction>& terms() const { return terms_; }
  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] bool is_tree() const { return !parts_.empty(); }
  // Of a tree: whether all of its parts must hold, or any.
  [[nodiscard]] bool needs_all() const { return needs_all_; }

  [[nodiscard]] Predicate And(const Predicate& other) const { return Join(other, true); }
  [[nodiscard]] Predicate Or(const Predicate& other) const { return Join(other, false); }
  [[nodiscard]] bool AnyCondition(FunctionRef<bool(const Condition&)> test) const;

 private:
  [[nodiscard]] Predicate Join(const Predicate& other, bool all) const;
  // Nothing where the result would have more than kMaxTerms terms.
  [[nodiscard]] std::optional<Predicate> Multiply(const Predicate& other) const;
  [[nodiscard]] std::optional<Predicate> Add(const Predicate& other) const;

  std::vector<Conjunction> terms_;
  Parts parts_;
  bool needs_all_ = false;
};

}  // namespace ufl::estimate
