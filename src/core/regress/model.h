#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/regress/cofactor_matrix.h"

namespace ufl {

struct Coefficient {
  std::string name;
  // The model's columns that it multiplies, and their levels. None for the intercept.
  Feature columns;
  std::array<size_t, 2> levels{};
  std::optional<double> estimate;
  std::optional<double> std_error;
  std::string note;   // Why there is no estimate.
  DoubleDouble mean;  // Of its term; 0 without an intercept.

  friend bool operator==(const Coefficient&, const Coefficient&) = default;
};

// Levels of two categorical columns that occurred together.
struct LevelPair {
  Feature columns;
  std::array<size_t, 2> levels{};

  friend bool operator==(const LevelPair&, const LevelPair&) = default;
};

// Adds lambda (l1_ratio |b|₁ + (1 - l1_ratio) |b|² / 2) to half the mean squared error, where b
// are the coefficients of terms scaled to a deviation of 1. The intercept is free.
struct Penalty {
  double lambda = 0;
  double l1_ratio = 0;

  [[nodiscard]] double l1() const { return lambda * l1_ratio; }
  [[nodiscard]] double l2() const { return lambda * (1 - l1_ratio); }
  friend bool operator==(const Penalty&, const Penalty&) = default;
};

// The fit at one lambda.
struct PathPoint {
  double lambda = 0;
  int64_t terms = 0;  // Those that are not 0, and the intercept.
  double rmse = 0;
  std::optional<double> cv_rmse;
  std::optional<double> cv_std_error;

  friend bool operator==(const PathPoint&, const PathPoint&) = default;
};

// One move of a stepwise search, and the fit after it.
struct Step {
  enum class Change : uint8_t { kStart, kAdd, kDrop };

  Change change = Change::kStart;
  std::string feature;
  int64_t terms = 0;
  double residual_squares = 0;

  friend bool operator==(const Step&, const Step&) = default;
};

enum class StdErrors : uint8_t { kClassical, kHc1 };

// A fitted linear model. It stands alone: nothing in it refers to the matrix or to a table.
struct Model {
  Column label;
  std::string weights;
  bool intercept = true;
  std::vector<Column> columns;
  std::vector<Coefficient> coefficients;
  std::vector<LevelPair> reference_pairs;  // Of interactions: those that need no coefficient.
  RowTally rows;
  int64_t rank = 0;  // The intercept counts. Under a penalty, the terms that are not 0.
  double residual_squares = 0;
  // What the fit takes off the label's squares: about the mean, or about 0 without an intercept.
  double explained_squares = 0;

  double label_mean = 0;  // 0 without an intercept.
  double total_weight = 0;
  // The Cholesky factor of the estimated terms' products about their means, row after row.
  // Intervals need it, and a penalized model has none.
  Vector<double> root;

  std::optional<Penalty> penalty;
  std::vector<PathPoint> path;
  std::optional<double> cv_rmse;
  std::vector<Step> steps;
  StdErrors std_errors = StdErrors::kClassical;
  int64_t clusters = 0;  // 0 unless the errors are clustered.

  [[nodiscard]] bool IsPenalized() const { return penalty.has_value(); }
  // False where there were too few rows. A model of no term at all is fitted, and predicts 0.
  [[nodiscard]] bool IsFitted() const {
    return residual_squares > 0 ||
           std::ranges::any_of(coefficients, [](auto& term) { return term.estimate.has_value(); });
  }
  [[nodiscard]] int64_t ResidualDegrees() const { return rows.used - rank; }
  friend bool operator==(const Model&, const Model&) = default;
};

}  // namespace ufl
