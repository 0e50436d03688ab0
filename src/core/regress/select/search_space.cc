#include "core/regress/select/search_space.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/interrupt.h"
#include "core/regress/basis.h"

namespace ufl {
namespace {

// A term that the others make up inherits their rounding, whichever they are.
std::vector<double> Floors(const Basis& basis, std::span<const size_t> terms) {
  double inherited = 1e-12;
  for (const size_t term : terms.subspan(1)) {
    if (basis.IsConstant(term)) continue;
    const double share = basis.Error(term) / std::sqrt(basis.Product(term, term).hi);
    inherited = std::clamp(share, inherited, 1e-6);
  }
  std::vector<double> floors;
  for (const size_t term : terms) {
    const double norm = std::sqrt(std::abs(basis.Product(term, term).hi));
    const double error = basis.Error(term) + 4 * inherited * norm;
    floors.push_back(std::max(error * error, std::numeric_limits<double>::min()));
  }
  return floors;
}

}  // namespace

SearchSpace::SearchSpace(const CofactorMatrix& matrix, const Design& design, Criterion criterion)
    : rows_(static_cast<double>(matrix.rows.used)),
      most_slopes_(std::max(rows_ - (design.intercept ? 2 : 1), 0.0)),
      price_(criterion == Criterion::kAic ? 2 : std::log(rows_)) {
  std::vector<size_t> terms = {design.label};
  for (const size_t f : design.features) {
    std::vector<size_t>& own = positions_.emplace_back();
    const bool has_reference = design.intercept && matrix.IsIndicator(f);
    const auto all = std::ranges::equal_range(matrix.terms, f, {}, &Term::feature);
    for (const Term& term : all.next(has_reference && !all.empty() ? 1 : 0)) {
      own.push_back(terms.size());
      terms.push_back(&term - matrix.terms.data());
    }
  }
  const Basis basis(matrix, design.intercept);
  floors_ = Floors(basis, terms);
  products_.Grow(terms.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    Poll();
    for (size_t j = 0; j <= i; ++j) products_(i, j) = basis.Product(terms[i], terms[j]);
  }
}

double SearchSpace::Score(double residual_squares, size_t slopes) const {
  const auto count = static_cast<double>(slopes);
  if (count > most_slopes_) return INFINITY;
  return rows_ * std::log(std::max(residual_squares, floor(0))) + price_ * count;
}

double SearchSpace::SquaresToBeat(double score, size_t slopes) const {
  const auto count = static_cast<double>(slopes);
  const double squares = std::exp((score - price_ * count) / rows_);
  return count > most_slopes_ || squares <= floor(0) * (1 + 1e-12) ? -INFINITY : squares;
}

}  // namespace ufl
