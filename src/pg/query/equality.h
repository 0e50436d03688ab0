#pragma once

// What it means for two values to be the same key or the same level. Everything here may longjmp.

#include <cstdint>
#include <optional>

#include "pg/backend/server.h"

namespace ufl::pg {

// How values are brought to a form in which equal ones are identical.
enum class CanonicalForm : uint8_t {
  kInteger,
  kFloat,
  kBytes,
  kPaddedText,
  kNumeric,
  kNone,  // The operator and its hash function decide.
};

struct Equality {
  CanonicalForm form;
  // For integers, floats and texts of any width, the widest type's operator.
  Oid operator_id;
  // Only where it makes a difference.
  Oid collation;

  friend bool operator==(const Equality&, const Equality&) = default;
};

// Nothing unless the operator is an equality by which values of this type can be hashed.
[[nodiscard]] std::optional<Equality> EqualityOf(Oid operator_id, Oid left_type, Oid collation);

// The equality of a clause, if it has the form a = b.
[[nodiscard]] std::optional<Equality> EqualityOf(const Node* clause);

// The clause a = b, for two sides of clauses that have this equality.
[[nodiscard]] Node* MakeEqual(const Equality& equality, Node* a, Node* b);

}  // namespace ufl::pg
