#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/regress/cofactor_matrix.h"
#include "core/regress/factorization.h"

namespace ufl {

// Terms of a matrix that are linearly independent, gathered from left to right.
//
// A term is refused when what the others leave of it is no more than the rounding of the values
// involved, given their types, plus the error of the arithmetic. No fixed tolerance would do: R's
// drops ordinary timestamps, and the last term of NIST's Filip.
class Basis {
 public:
  enum class Verdict : uint8_t { kKept, kConstant, kCollinear };

  // With an intercept, products are taken about the means.
  Basis(const CofactorMatrix& matrix, bool intercept);

  Verdict Add(size_t term);
  // Regresses a term on the basis. A residual within the arithmetic's error is 0.
  [[nodiscard]] Projection Regress(size_t term) const;

  [[nodiscard]] DoubleDouble Product(size_t a, size_t b) const;
  // What products are taken about, less the term's shift.
  [[nodiscard]] DoubleDouble Centre(size_t term) const {
    return intercept_ ? offsets_[term] : -matrix_.terms[term].shift;
  }
  // A bound on the norm of the error in a term's values.
  [[nodiscard]] double Error(size_t term) const {
    return ArithmeticError(term) + RoundingError(term);
  }
  [[nodiscard]] bool IsConstant(size_t term) const {
    const double error = Error(term);
    return Product(term, term).hi <= error * error;
  }
  [[nodiscard]] const std::vector<size_t>& terms() const { return terms_; }
  [[nodiscard]] const Factorization& factorization() const { return factorization_; }

 private:
  // A product a * b repeats the rounding of the main effect a, times the mean of b. That part
  // cancels against the main effect's own, and must not be counted twice.
  struct Echo {
    size_t product;  // Both are positions in terms_.
    size_t main_effect;
    double factor;
  };

  [[nodiscard]] double ArithmeticError(size_t term) const;
  [[nodiscard]] double RoundingError(size_t term) const;
  [[nodiscard]] double RoundingError(size_t term, size_t column) const;
  // Error() without the echoes, which are added to the list.
  [[nodiscard]] double OwnError(size_t term, std::vector<Echo>& echoes) const;

  const CofactorMatrix& matrix_;
  bool intercept_;
  std::vector<DoubleDouble> offsets_;  // Each term's mean less its shift.
  std::vector<size_t> terms_;
  std::vector<double> arithmetic_errors_;  // Of terms_.
  std::vector<double> errors_;
  std::vector<Echo> echoes_;
  Factorization factorization_;
};

}  // namespace ufl
