#pragma once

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
  std::string note;  // Why there is no estimate.

  friend bool operator==(const Coefficient&, const Coefficient&) = default;
};

// A fitted linear model. It stands alone: nothing in it refers to the matrix or to a table.
struct Model {
  std::string label;
  std::string weights;
  bool intercept = true;
  std::vector<Column> columns;
  std::vector<Coefficient> coefficients;
  RowTally rows;
  int64_t rank = 0;  // The intercept counts.
  double residual_squares = 0;
  // Of the fitted values: about the mean, or about 0 without an intercept.
  double explained_squares = 0;

  [[nodiscard]] int64_t ResidualDegrees() const { return rows.used - rank; }
  friend bool operator==(const Model&, const Model&) = default;
};

}  // namespace ufl
