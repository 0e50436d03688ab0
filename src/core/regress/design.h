#pragma once

// Which terms of a matrix a model is made of.

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "core/regress/cofactor_matrix.h"
#include "core/regress/names.h"

namespace ufl {

struct Design {
  size_t label = 0;              // A term.
  std::vector<size_t> features;  // Single columns first.
  bool intercept = true;
  std::vector<size_t> unselected;  // Features that keep their rows, but are not in the model.

  [[nodiscard]] bool IsSelected(size_t feature) const {
    return std::ranges::count(unselected, feature) == 0;
  }
};

// The options, read against a matrix. By default a model has all of the matrix's features that
// involve neither the label nor an excluded column.
[[nodiscard]] Design ChooseDesign(const CofactorMatrix& matrix, const FeatureOptions& options,
                                  bool intercept);

// The terms of the features, less the reference levels. As in R, a categorical column loses its
// first level where the rest of its feature is in the model already, and without an intercept the
// first one keeps all.
[[nodiscard]] std::vector<size_t> DesignTerms(const CofactorMatrix& matrix, const Design& design);

// Raises an error for a label that is not a number.
void CheckLabel(const Column& column);

}  // namespace ufl
