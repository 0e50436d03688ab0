#include "core/regress/conditioning.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/regress/factorization.h"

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

// The rows of the sums that split the data into the most parts: a feature's levels, or else the
// constant. They are orthogonal, so regressing on them needs no factorization.
std::vector<size_t> FinestParts(const CofactorMatrix& matrix) {
  std::vector<size_t> rows = {0};
  for (size_t f = 0; f < matrix.features.size(); ++f) {
    const auto own = std::ranges::equal_range(matrix.terms, f, {}, &Term::feature);
    if (!matrix.IsIndicator(f) || own.size() <= rows.size()) continue;
    rows.resize(own.size());
    std::iota(rows.begin(), rows.end(), own.begin() - matrix.terms.begin() + 1);
  }
  return rows;
}

// The other terms, each about its mean in each part.
class WithinParts {
 public:
  WithinParts(const CofactorMatrix& matrix, std::span<const size_t> parts)
      : sums_(matrix.sums), parts_(parts), means_(parts.size()) {}

  // False if the earlier rows leave nothing of this one.
  bool Add(size_t row) {
    rows_.push_back(row);
    std::vector<double> between(rows_.size());
    for (size_t p = 0; p < parts_.size(); ++p) {
      const double sum = sums_(row, parts_[p]).hi;
      means_[p].push_back(sum / sums_(parts_[p], 0).hi);
      for (size_t i = 0; sum != 0 && i < between.size(); ++i) between[i] += sum * means_[p][i];
    }
    std::vector<DoubleDouble> products;
    for (size_t i = 0; i < rows_.size(); ++i)
      products.push_back(sums_(row, rows_[i]) - DoubleDouble{between[i]});
    const Projection column =
        factorization_.Project(std::span(products).first(rows_.size() - 1), products.back());
    if (!(column.residual.hi > 0)) return false;
    factorization_.Append(column);
    return true;
  }

  // These two give a cell of the inverse's diagonal: 1 over what all other terms leave of one.
  [[nodiscard]] double InverseOfRow(size_t i) const { return factorization_.inverse_diagonal()[i]; }
  [[nodiscard]] double InverseOfPart(size_t part, size_t reference) const {
    std::vector<DoubleDouble> gaps;
    for (size_t i = 0; i < rows_.size(); ++i)
      gaps.push_back({means_[part][i] - means_[reference][i]});
    return 1 / sums_(parts_[part], 0).hi + 1 / sums_(parts_[reference], 0).hi -
           factorization_.Project(gaps, {}).residual.hi;
  }

  [[nodiscard]] std::span<const size_t> rows() const { return rows_; }

 private:
  const SymmetricMatrix& sums_;
  std::span<const size_t> parts_;
  std::vector<Vector<double>> means_;  // By part, of each of rows_.
  std::vector<size_t> rows_;
  Factorization factorization_;
};

}  // namespace

bool KeepsEnoughDigits(const CofactorMatrix& matrix) {
  if (matrix.rows.used == 0) return true;
  const std::vector<size_t> left_out = CommonestLevels(matrix);
  const std::vector<size_t> parts = FinestParts(matrix);
  WithinParts within(matrix, parts);
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    const bool all_zeros = matrix.terms[t].noise == 0;
    const bool is_part = t + 1 >= parts.front() && t + 1 <= parts.back();
    if (all_zeros || is_part || left_out[matrix.terms[t].feature] == t) continue;
    if (!within.Add(t + 1)) return false;
  }
  const auto is_enough = [&](size_t row, double inverse) {
    return matrix.terms[row - 1].noise * inverse < kLargestRelativeError;
  };
  for (size_t i = 0; i < within.rows().size(); ++i) {
    if (!is_enough(within.rows()[i], within.InverseOfRow(i))) return false;
  }
  if (parts.size() == 1) return true;
  const size_t reference = left_out[matrix.terms[parts.front() - 1].feature] + 1 - parts.front();
  for (size_t p = 0; p < parts.size(); ++p) {
    if (p != reference && !is_enough(parts[p], within.InverseOfPart(p, reference))) return false;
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
