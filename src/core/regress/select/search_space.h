#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/regress/design.h"

namespace ufl {

enum class Criterion : uint8_t { kAic, kBic };

// What a search among a design's features works on. Position 0 is the label, and the rest are
// terms. A fit depends only on what its terms span, so a feature has the same ones in every model,
// and those that add nothing are passed over.
class SearchSpace {
 public:
  // The matrix must have rows.
  SearchSpace(const CofactorMatrix& matrix, const Design& design, Criterion criterion);

  [[nodiscard]] const SymmetricMatrix& products() const { return products_; }
  // Of the design's i-th feature.
  [[nodiscard]] const std::vector<size_t>& positions(size_t i) const { return positions_[i]; }
  // A sum of squares up to this is nothing but rounding.
  [[nodiscard]] double floor(size_t position) const { return floors_[position]; }

  // The criterion, less a constant. Infinite for a model that leaves no degree of freedom.
  [[nodiscard]] double Score(double residual_squares, size_t slopes) const;
  // The residual sum of squares below which that many slopes beat a score.
  [[nodiscard]] double SquaresToBeat(double score, size_t slopes) const;

 private:
  double rows_;
  double most_slopes_;
  double price_;  // Of a term.
  SymmetricMatrix products_;
  std::vector<std::vector<size_t>> positions_;
  std::vector<double> floors_;
};

}  // namespace ufl
