#include "core/regress/conditioning.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/regress/basis.h"

namespace ufl {
namespace {

constexpr double kLargestRelativeError = 1e-11;

// A feature's indicators add up to the constant. The commonest is the safest one to leave out.
std::vector<size_t> CommonestLevels(const CofactorMatrix& matrix) {
  std::vector<size_t> commonest(matrix.features.size(), SIZE_MAX);
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    size_t& best = commonest[matrix.terms[t].feature];
    if (!matrix.IsIndicator(matrix.terms[t].feature)) continue;
    if (best == SIZE_MAX || matrix.sums(t + 1, 0).hi > matrix.sums(best + 1, 0).hi) best = t;
  }
  return commonest;
}

}  // namespace

bool KeepsEnoughDigits(const CofactorMatrix& matrix) {
  if (matrix.rows.used == 0) return true;
  const std::vector<size_t> left_out = CommonestLevels(matrix);
  Basis basis(matrix, true);
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    const bool all_zeros = matrix.terms[t].noise == 0;
    if (all_zeros || left_out[matrix.terms[t].feature] == t) continue;
    if (basis.Add(t) != Basis::Verdict::kKept) return false;
  }
  // The inverse's diagonal is 1 over what all the other terms leave of each.
  const auto inverse = basis.factorization().inverse_diagonal();
  for (size_t i = 0; i < inverse.size(); ++i) {
    if (!(matrix.terms[basis.terms()[i]].noise * inverse[i] < kLargestRelativeError)) return false;
  }
  return true;
}

void CheckMagnitudes(const CofactorMatrix& matrix) {
  if (matrix.rows.used == 0) return;
  const auto refuse = [](const std::string& name, bool large) {
    throw Error(
        ErrorKind::kOutOfRange,
        "the values of column " + Quoted(name) + " are too " + (large ? "large" : "small"),
        "A fit sums the squares of its values, and those must lie between 1e-240 and 1e280.",
        "Rescale the column.");
  };
  const double weight = matrix.TotalWeight().hi;
  if (!(weight > 1e-100 && weight < 1e100)) refuse(matrix.weights, !(weight < 1));
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    const double squares = matrix.Cofactor(t + 1, t + 1).hi;
    const bool nonzero = matrix.terms[t].shift.hi != 0 || matrix.sums(t + 1, 0).hi != 0;
    // A group of zeros has the shift of other groups, and so squares about that shift.
    const bool vanishes = std::max(squares, matrix.sums(t + 1, t + 1).hi) < 1e-240;
    if (!(squares < 1e280) || (nonzero && vanishes)) {
      refuse(matrix.FeatureName(matrix.terms[t].feature), !(squares < 1));
    }
  }
}

}  // namespace ufl
