#include "core/regress/basis.h"

#include <algorithm>
#include <cmath>

namespace ufl {
namespace {

// Half a unit in the last place is the least that rounding does. A computed value, or one that
// went through text, has lost a few more; that is assumed only while it is a speck of the spread.
double Rounding(ColumnKind kind, double norm, double spread) {
  switch (kind) {
    case ColumnKind::kFloat4:
      return std::clamp(1e-4 * spread, 0x1p-24 * norm, 0x1p-21 * norm);
    case ColumnKind::kFloat8:
      return std::clamp(1e-9 * spread, 0x1p-52 * norm, 0x1p-48 * norm);
    case ColumnKind::kDecimal:
      return std::clamp(1e-9 * spread, 0x1p-102 * norm, 0x1p-48 * norm);
    default:
      return 0;
  }
}

// How large a residual the errors of a term and of those that it was regressed on could leave.
double ResidualFromErrors(double own, const Projection& column, std::span<const double> others) {
  double norm = own;
  for (size_t i = 0; i < others.size(); ++i)
    norm += std::abs(column.coefficients[i].hi) * others[i];
  return norm * norm;
}

}  // namespace

Basis::Basis(const CofactorMatrix& matrix, bool intercept)
    : matrix_(matrix), intercept_(intercept) {
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    offsets_.push_back(matrix.sums(t + 1, 0) / matrix.TotalWeight());
  }
}

DoubleDouble Basis::Product(size_t a, size_t b) const {
  return intercept_ ? matrix_.sums(a + 1, b + 1) - matrix_.sums(a + 1, 0) * offsets_[b]
                    : matrix_.Cofactor(a + 1, b + 1);
}

double Basis::ArithmeticError(size_t term) const {
  const double unshifting = intercept_ ? 0 : kDoubleDoubleNoise * std::abs(Product(term, term).hi);
  return std::sqrt(matrix_.terms[term].noise + unshifting);
}

double Basis::RoundingError(size_t term) const {
  const double spread = std::sqrt(std::max(Product(term, term).hi, 0.0));
  const double offset =
      intercept_ ? matrix_.Mean(term).hi * std::sqrt(matrix_.TotalWeight().hi) : 0;
  double error = 0;
  for (const size_t column : matrix_.features[matrix_.terms[term].feature]) {
    error += Rounding(matrix_.columns[column].kind, std::hypot(spread, offset), spread);
  }
  return error;
}

Projection Basis::Regress(size_t term) const {
  std::vector<DoubleDouble> products(terms_.size());
  std::ranges::transform(terms_, products.begin(),
                         [&](size_t other) { return Product(term, other); });
  Projection column = factorization_.Project(products, Product(term, term));
  if (column.residual.hi <= ResidualFromErrors(ArithmeticError(term), column, arithmetic_errors_)) {
    column.residual = {};
  }
  return column;
}

Basis::Verdict Basis::Add(size_t term) {
  if (IsConstant(term)) return Verdict::kConstant;
  const double error = Error(term);
  const Projection column = Regress(term);
  if (column.residual.hi <= ResidualFromErrors(error, column, errors_)) return Verdict::kCollinear;
  factorization_.Append(column);
  terms_.push_back(term);
  arithmetic_errors_.push_back(ArithmeticError(term));
  errors_.push_back(error);
  return Verdict::kKept;
}

}  // namespace ufl
