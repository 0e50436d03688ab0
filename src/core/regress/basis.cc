#include "core/regress/basis.h"

#include <algorithm>
#include <cmath>
#include <utility>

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
double ResidualFromErrors(double own, std::span<const DoubleDouble> coefficients,
                          std::span<const double> others) {
  double norm = own;
  for (size_t i = 0; i < others.size(); ++i) norm += std::abs(coefficients[i].hi) * others[i];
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

double Basis::RoundingError(size_t term, size_t column) const {
  const double spread = std::sqrt(std::max(Product(term, term).hi, 0.0));
  const double offset =
      intercept_ ? matrix_.Mean(term).hi * std::sqrt(matrix_.TotalWeight().hi) : 0;
  return Rounding(matrix_.columns[column].kind, std::hypot(spread, offset), spread);
}

double Basis::RoundingError(size_t term) const {
  double error = 0;
  for (const size_t column : matrix_.features[matrix_.terms[term].feature])
    error += RoundingError(term, column);
  return error;
}

double Basis::OwnError(size_t term, std::vector<Echo>& echoes) const {
  const size_t feature = matrix_.terms[term].feature;
  const Feature& factors = matrix_.features[feature];
  if (factors.size() == 1 || matrix_.IsSparse(feature)) return Error(term);
  const auto term_of = [&](size_t column) -> size_t {
    const auto is_alone = [&](const Term& other) {
      return std::ranges::equal(matrix_.features[other.feature], std::span(&column, 1));
    };
    return std::ranges::find_if(matrix_.terms, is_alone) - matrix_.terms.begin();
  };
  double error = ArithmeticError(term);
  for (size_t i = 0; i < 2; ++i) {
    const size_t main_effect = std::ranges::find(terms_, term_of(factors[i])) - terms_.begin();
    const size_t other = term_of(factors[1 - i]);
    double share = 1;
    if (main_effect < terms_.size() && other < matrix_.terms.size()) {
      const DoubleDouble about_mean =
          matrix_.sums(other + 1, other + 1) - matrix_.sums(other + 1, 0) * offsets_[other];
      if (about_mean.hi > 0) {
        share = std::sqrt(about_mean.hi / matrix_.Cofactor(other + 1, other + 1).hi);
        echoes.push_back({terms_.size(), main_effect, matrix_.Mean(other).hi});
      }
    }
    error += share * RoundingError(term, factors[i]);
  }
  return error;
}

Projection Basis::Regress(size_t term) const {
  std::vector<DoubleDouble> products(terms_.size());
  std::ranges::transform(terms_, products.begin(),
                         [&](size_t other) { return Product(term, other); });
  Projection column = factorization_.Project(products, Product(term, term));
  if (column.residual.hi <=
      ResidualFromErrors(ArithmeticError(term), column.coefficients, arithmetic_errors_)) {
    column.residual = {};
  }
  return column;
}

Basis::Verdict Basis::Add(size_t term) {
  if (IsConstant(term)) return Verdict::kConstant;
  std::vector<Echo> echoes = echoes_;
  const double error = OwnError(term, echoes);
  const Projection column = Regress(term);
  std::vector<DoubleDouble> loads = column.coefficients;
  loads.push_back({-1});
  for (const Echo& echo : echoes)
    loads[echo.main_effect] += loads[echo.product] * DoubleDouble{echo.factor};
  if (column.residual.hi <= ResidualFromErrors(error, loads, errors_)) return Verdict::kCollinear;
  echoes_ = std::move(echoes);
  factorization_.Append(column);
  terms_.push_back(term);
  arithmetic_errors_.push_back(ArithmeticError(term));
  errors_.push_back(error);
  return Verdict::kKept;
}

}  // namespace ufl
