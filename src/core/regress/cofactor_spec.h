#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/regress/cofactor_matrix.h"

namespace ufl {

// A column among those that an input's batches load.
struct Place {
  size_t input = 0;
  size_t position = 0;
};

// What to sum over a join, and where to read it.
struct CofactorSpec {
  // The columns, the features and the weights' name. The columns of a feature share an input.
  CofactorMatrix shape;
  std::vector<Place> places;  // Of each column of the shape.
  std::optional<Place> weight;
  std::vector<Place> group_by;  // Levels of the root's input; here NULL is a value too.
  size_t max_terms = SIZE_MAX;
  size_t folds = 1;            // Of each group.
  std::vector<Place> fold_by;  // Numbers or hashes of the root's input, if there are more.

  [[nodiscard]] size_t InputOf(size_t feature) const {
    return places[shape.features[feature][0]].input;
  }
};

// The text of the value that a column's batches call `code`.
using LevelNamer = FunctionRef<std::string(Place, uint32_t code)>;

// The sums over the rows that agree in the spec's group_by.
struct Group {
  std::vector<std::optional<std::string>> key;
  CofactorMatrix cofactors;
};

}  // namespace ufl
