#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/double_double.h"
#include "core/base/function_ref.h"
#include "core/base/memory.h"
#include "core/base/triangle.h"

namespace ufl {

// What a column's values are. Numbers stand in the order of how much of them may be rounding.
enum class ColumnKind : uint8_t { kExact, kDecimal, kFloat8, kFloat4, kCategorical };

// The kind of type that a number came from, which decides what it counts.
enum class Unit : uint8_t {
  kNumber,
  kBoolean,
  kMoney,
  kDate,
  kTimestamp,
  kMoment,
  kTime,
  kInterval
};

// Whether the numbers of one can stand for those of the other.
[[nodiscard]] constexpr bool AreAlike(Unit a, Unit b) {
  return a == b || (a <= Unit::kMoney && b <= Unit::kMoney);
}

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::kExact;
  // The host's names. They order the levels when two matrices are united.
  std::string type;
  std::string collation;
  std::vector<std::string> levels;  // Those that occur, in the column's order.
  Unit unit = Unit::kNumber;
  // Relations that the source read, and whose own column of this name holds something else.
  std::vector<std::string> unlike;
  // How many of the rows are only the join's repeats of a row of this column's input.
  int64_t repeats = 0;

  [[nodiscard]] bool IsCategorical() const { return kind == ColumnKind::kCategorical; }
  friend bool operator==(const Column&, const Column&) = default;
};

// One column, or the product of two. It enters and leaves a model whole.
using Feature = std::vector<size_t>;

// A feature at one level of each of its categorical columns: one column of the design matrix.
struct Term {
  size_t feature = 0;
  std::array<size_t, 2> levels{};  // 0 for a number.
  // Taken from every value before summing, so that a huge offset costs no digits.
  DoubleDouble shift;
  // A bound on the arithmetic's error in this term's sum of squares.
  double noise = 0;

  friend bool operator==(const Term&, const Term&) = default;
};

// The order of terms in a matrix: as in R, the first column's levels vary fastest.
[[nodiscard]] bool ComesBefore(const Term& a, const Term& b);

// The lower triangle, row after row, so that it grows at its end.
class SymmetricMatrix {
 public:
  SymmetricMatrix() = default;
  explicit SymmetricMatrix(size_t size) { Grow(size); }

  void Grow(size_t size) {
    size_ = size;
    cells_.resize(size * (size + 1) / 2);
  }

  [[nodiscard]] size_t size() const { return size_; }
  DoubleDouble& operator()(size_t i, size_t j) { return cells_[TrianglePlace(i, j)]; }
  DoubleDouble operator()(size_t i, size_t j) const { return cells_[TrianglePlace(i, j)]; }
  [[nodiscard]] std::span<DoubleDouble> cells() { return cells_; }
  [[nodiscard]] std::span<const DoubleDouble> cells() const { return cells_; }

  friend bool operator==(const SymmetricMatrix&, const SymmetricMatrix&) = default;

 private:
  size_t size_ = 0;
  Vector<DoubleDouble> cells_;
};

// Which rows a matrix or a model is about.
struct RowTally {
  int64_t used = 0;
  int64_t dropped = 0;
  std::vector<std::string>
      dropped_through;     // The columns that held a NULL, a NaN or a weight of 0.
  double log_weights = 0;  // The sum of ln w, which the likelihood needs.

  friend bool operator==(const RowTally&, const RowTally&) = default;
};

// The part of a matrix's sums that comes from some of its rows, over the same terms and shifts.
struct Fold {
  int64_t rows = 0;
  SymmetricMatrix sums{1};

  friend bool operator==(const Fold&, const Fold&) = default;
};

// All that any linear model over these columns needs to know of the rows: the weighted sums of
// the shifted terms and of their products.
struct CofactorMatrix {
  std::vector<Column> columns;
  std::vector<Feature> features;
  std::vector<Term> terms;
  std::string weights;  // The column's name; empty if every row weighs 1.
  RowTally rows;
  // Row 0 is the constant 1, and row t + 1 is term t.
  SymmetricMatrix sums{1};
  std::vector<std::string> fold_by;  // The columns whose values put a row in its fold.
  std::vector<Fold> folds;           // None, or parts that add up to `sums`.

  [[nodiscard]] DoubleDouble TotalWeight() const { return sums(0, 0); }
  [[nodiscard]] DoubleDouble Mean(size_t term) const;
  // sums(i, j) with the shifts undone.
  [[nodiscard]] DoubleDouble Cofactor(size_t i, size_t j) const;
  // A feature with a categorical column has a term for each level, and a row has only one of those.
  [[nodiscard]] bool IsSparse(size_t feature) const;
  // Whether its terms are all 0 or 1.
  [[nodiscard]] bool IsIndicator(size_t feature) const;
  // As "carrier:dep_delay", and as "carrier=AA:dep_delay".
  [[nodiscard]] std::string FeatureName(size_t feature) const;
  [[nodiscard]] std::string TermName(size_t term) const;

  friend bool operator==(const CofactorMatrix&, const CofactorMatrix&) = default;
};

constexpr const char* kInterceptName = "(intercept)";

// The relative error of a sum of products, in short blocks of doubles and in double-double.
constexpr double kDoubleNoise = 1e-15;
constexpr double kDoubleDoubleNoise = 1e-29;

// The rank of each of these levels in the column's order. Equal values have one rank, as 1.0
// and 1.00 do.
using LevelOrder =
    FunctionRef<std::vector<size_t>(const Column&, std::span<const std::string_view>)>;

// Puts levels that were gathered in any order, with repeats, into the column's order, and
// renumbers the terms' levels. The terms themselves stay where they are.
void SortLevels(CofactorMatrix& matrix, LevelOrder order);

// The error for more than `max_terms` terms. It names the feature that has the most of these.
[[noreturn]] void RefuseTerms(const CofactorMatrix& shape, std::span<const Term> terms,
                              size_t max_terms);

// The terms' levels are positions among those of `all`. This gives the matrix's own columns the
// levels that some term has, and renumbers the terms.
void TakeUsedLevels(CofactorMatrix& matrix, std::span<const Column> all);

}  // namespace ufl
