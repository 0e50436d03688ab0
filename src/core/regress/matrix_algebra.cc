#include "core/regress/matrix_algebra.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/join/row_counts.h"
#include "core/regress/basis.h"
#include "core/regress/folds.h"
#include "core/regress/names.h"

namespace ufl {
namespace {

[[noreturn]] void RefuseMismatch(const std::string& detail) {
  throw Error(ErrorKind::kInvalidParameter, "the two matrices are not over the same columns",
              detail);
}

[[noreturn]] void RefuseNegative(const std::string& what) {
  throw Error(ErrorKind::kBadData, "the difference of the matrices has a negative " + what,
              "The second matrix holds rows that the first does not.");
}

// The position among the names of `a` of each name of `b`.
std::vector<size_t> MatchNames(const std::vector<std::string>& a,
                               const std::vector<std::string>& b) {
  const auto position = [&](const std::vector<std::string>& names,
                            const std::string& name) -> size_t {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) RefuseMismatch("Only one has the column " + Quoted(name) + ".");
    return found - names.begin();
  };
  for (const std::string& name : a) position(b, name);
  std::vector<size_t> positions(b.size());
  std::ranges::transform(b, positions.begin(), [&](const auto& name) { return position(a, name); });
  return positions;
}

void UniteKinds(Column& column, const Column& other) {
  if (column.IsCategorical() != other.IsCategorical()) {
    RefuseMismatch("Column " + Quoted(column.name) + " is categorical in only one.");
  }
  if (!AreAlike(column.unit, other.unit))
    RefuseMismatch("Column " + Quoted(column.name) + " counts in other units in each.");
  column.kind = std::max(column.kind, other.kind);
}

void UniteNames(std::vector<std::string>& names, const std::vector<std::string>& others) {
  for (const std::string& name : others) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

void CheckFolds(const CofactorMatrix& a, Sign sign, const CofactorMatrix& b) {
  if (sign == Sign::kMinus && std::ranges::count(a.fold_by, kFoldByPosition) > 0) {
    throw Error(ErrorKind::kInvalidParameter, "rows cannot be taken out of folds by position",
                "The matrix's rows looked too much alike for their values to choose folds.",
                "Compute both with fold_by set to a key.");
  }
  if (a.folds.size() == b.folds.size() && a.fold_by == b.fold_by) return;
  const auto describe = [](const CofactorMatrix& matrix) {
    return matrix.folds.empty()
               ? "no folds"
               : std::to_string(matrix.folds.size()) + " folds by " + ListOfNames(matrix.fold_by);
  };
  throw Error(ErrorKind::kInvalidParameter, "the two matrices do not have the same folds",
              "One has " + describe(a) + ", and the other " + describe(b) + ".",
              "Compute both with the same folds and fold_by.");
}

// The columns of `a` with the levels of both, and the terms of `a` followed by those of `b`.
CofactorMatrix Concatenate(const CofactorMatrix& a, Sign sign, const CofactorMatrix& b) {
  if (a.weights != b.weights) RefuseMismatch("Their weights differ.");
  const std::vector<size_t> columns = MatchNames(ColumnNames(a), ColumnNames(b));
  if (a.features.size() != b.features.size()) RefuseMismatch("Their features differ.");
  CheckFolds(a, sign, b);
  CofactorMatrix both{a.columns, a.features, a.terms, a.weights};
  both.fold_by = a.fold_by;
  for (size_t c = 0; c < columns.size(); ++c) {
    Column& column = both.columns[columns[c]];
    UniteKinds(column, b.columns[c]);
    UniteNames(column.unlike, b.columns[c].unlike);
    column.repeats = sign == Sign::kPlus
                         ? AddCounts(column.repeats, b.columns[c].repeats)
                         : std::max<int64_t>(column.repeats - b.columns[c].repeats, 0);
    column.levels.insert(column.levels.end(), b.columns[c].levels.begin(),
                         b.columns[c].levels.end());
  }
  std::vector<Feature> factors = b.features;
  std::vector<size_t> features;
  for (size_t f = 0; f < factors.size(); ++f) {
    for (size_t& column : factors[f]) column = columns[column];
    const std::optional<size_t> match = FindFeature(a.features, factors[f]);
    if (!match) RefuseMismatch("Only one has the feature " + Quoted(b.FeatureName(f)) + ".");
    features.push_back(*match);
  }
  for (Term term : b.terms) {
    const Feature& theirs = factors[term.feature];
    for (size_t i = 0; i < theirs.size(); ++i) term.levels[i] += a.columns[theirs[i]].levels.size();
    term.feature = features[term.feature];
    if (theirs != a.features[term.feature]) std::swap(term.levels[0], term.levels[1]);
    both.terms.push_back(term);
  }
  return both;
}

// Adds the sums of `from`, whose term t is the term places[t] of `to`, about the shifts of `to`.
void AddSums(const CofactorMatrix& from, std::span<const size_t> places, Sign sign,
             CofactorMatrix& to) {
  std::vector<size_t> rows = {0};
  std::vector<DoubleDouble> moves = {{}};
  for (size_t t = 0; t < places.size(); ++t) {
    rows.push_back(places[t] + 1);
    moves.push_back(from.terms[t].shift - to.terms[places[t]].shift);
  }
  const auto moved = [&](const SymmetricMatrix& sums, size_t i, size_t j) {
    return sums(i, j) + moves[i] * sums(j, 0) + moves[j] * (sums(i, 0) + moves[i] * sums(0, 0));
  };
  const auto add = [&](const SymmetricMatrix& sums, SymmetricMatrix& total) {
    for (size_t i = 0; i < rows.size(); ++i) {
      Poll();
      for (size_t j = 0; j <= i; ++j)
        total(rows[i], rows[j]) += sign == Sign::kPlus ? moved(sums, i, j) : -moved(sums, i, j);
    }
  };
  add(from.sums, to.sums);
  for (size_t f = 0; f < from.folds.size(); ++f) {
    add(from.folds[f].sums, to.folds[f].sums);
    to.folds[f].rows += sign == Sign::kPlus ? from.folds[f].rows : -from.folds[f].rows;
  }
  for (size_t t = 0; t < places.size(); ++t) {
    to.terms[places[t]].noise +=
        from.terms[t].noise + kDoubleDoubleNoise * std::abs(moved(from.sums, t + 1, t + 1).hi);
  }
}

CofactorMatrix WithTerms(const CofactorMatrix& matrix, const std::vector<size_t>& terms) {
  CofactorMatrix kept{matrix.columns, matrix.features, {}, matrix.weights, matrix.rows};
  std::vector<size_t> rows = {0};
  for (const size_t t : terms) {
    kept.terms.push_back(matrix.terms[t]);
    rows.push_back(t + 1);
  }
  const auto keep = [&](const SymmetricMatrix& sums, int64_t count) {
    SymmetricMatrix part(rows.size());
    for (size_t i = 0; i < rows.size() && count > 0; ++i) {
      for (size_t j = 0; j <= i; ++j) part(i, j) = sums(rows[i], rows[j]);
    }
    return part;
  };
  kept.sums = keep(matrix.sums, matrix.rows.used);
  kept.fold_by = matrix.fold_by;
  for (const Fold& fold : matrix.folds)
    kept.folds.push_back({fold.rows, keep(fold.sums, fold.rows)});
  TakeUsedLevels(kept, matrix.columns);
  return kept;
}

// Rows that dwarfed the others leave their arithmetic's error behind. It must be a speck of what
// remains of the column's variance or, so that the column may become constant, of its mean or of 1.
void CheckDigitsLeft(const CofactorMatrix& matrix) {
  if (matrix.rows.used < 2) return;
  const Basis centred(matrix, true);
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    const double noise = matrix.terms[t].noise;
    const double squares = centred.Product(t, t).hi;
    const double unseen = std::max(1e-6, 1e-9 * std::abs(matrix.Mean(t).hi));
    const double allowed =
        squares > noise ? 1e-7 * squares : unseen * unseen * matrix.TotalWeight().hi;
    if (matrix.IsSparse(matrix.terms[t].feature) || noise <= allowed) continue;
    throw Error(
        ErrorKind::kOutOfRange,
        "the difference of the matrices has too few digits left of " + Quoted(matrix.TermName(t)),
        "The subtracted rows hold values that dwarf those that remain.",
        "Compute the matrix again from the remaining rows.");
  }
}

CofactorMatrix WithoutEmptiedLevels(const CofactorMatrix& matrix) {
  constexpr double kMargin = 100;
  if (matrix.rows.used > 0 && !(matrix.TotalWeight().hi > 0)) RefuseNegative("weight");
  for (const Fold& fold : matrix.folds) {
    if (fold.rows < 0 || (fold.rows > 0 && !(fold.sums(0, 0).hi > 0)))
      RefuseNegative("count of rows in a fold");
  }
  const Basis centred(matrix, true);
  std::vector<size_t> kept;
  for (size_t t = 0; t < matrix.terms.size(); ++t) {
    const double squares = matrix.sums(t + 1, t + 1).hi;
    const double noise = kMargin * matrix.terms[t].noise;
    if (squares < -noise || (matrix.rows.used > 0 && centred.Product(t, t).hi < -noise) ||
        (matrix.rows.used == 0 && squares > noise)) {
      const bool level = matrix.IsIndicator(matrix.terms[t].feature);
      RefuseNegative((level ? "count of " : "variance of ") + Quoted(matrix.TermName(t)));
    }
    if (!matrix.IsSparse(matrix.terms[t].feature) || squares > noise) kept.push_back(t);
  }
  CheckDigitsLeft(matrix);
  return WithTerms(matrix, kept);
}

}  // namespace

RowTally CombineRows(RowTally a, Sign sign, const RowTally& b) {
  const bool plus = sign == Sign::kPlus;
  a.used = plus ? CheckedCount(AddCounts(a.used, b.used)) : a.used - b.used;
  a.dropped = plus ? CheckedCount(AddCounts(a.dropped, b.dropped)) : a.dropped - b.dropped;
  a.log_weights += plus ? b.log_weights : -b.log_weights;
  if (a.used < 0 || a.dropped < 0) RefuseNegative("count of rows");
  UniteNames(a.dropped_through, b.dropped_through);
  if (a.dropped == 0) a.dropped_through.clear();
  return a;
}

CofactorMatrix Combine(const CofactorMatrix& a, Sign sign, const CofactorMatrix& b,
                       LevelOrder order, size_t max_terms) {
  CofactorMatrix result = Concatenate(a, sign, b);
  SortLevels(result, order);
  const std::vector<Term> both = result.terms;
  // Of equal terms the first stays, and its shift. An empty matrix has no shift worth keeping.
  if (a.rows.used == 0) std::ranges::reverse(result.terms);
  std::ranges::stable_sort(result.terms, ComesBefore);
  const auto repeats = std::ranges::unique(result.terms, std::not_fn(ComesBefore));
  result.terms.erase(repeats.begin(), repeats.end());
  if (result.terms.size() > std::max(max_terms, result.features.size())) {
    RefuseTerms(result, result.terms, max_terms);
  }

  std::vector<size_t> places;
  for (const Term& term : both) {
    places.push_back(std::ranges::lower_bound(result.terms, term, ComesBefore) -
                     result.terms.begin());
    result.terms[places.back()].noise = 0;
  }
  result.rows = CombineRows(a.rows, sign, b.rows);
  result.sums.Grow(result.terms.size() + 1);
  result.folds.assign(a.folds.size(), {0, result.sums});
  AddSums(a, std::span(places).first(a.terms.size()), Sign::kPlus, result);
  AddSums(b, std::span(places).last(b.terms.size()), sign, result);
  return sign == Sign::kPlus ? result : WithoutEmptiedLevels(result);
}

}  // namespace ufl
