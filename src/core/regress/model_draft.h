#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/regress/design.h"
#include "core/regress/model.h"

namespace ufl {

// A model with a coefficient for each term of a design, while a fit fills in the estimates.
class ModelDraft {
 public:
  ModelDraft(const CofactorMatrix& matrix, const Design& design);

  // Those of the selected features, as the matrix numbers them.
  [[nodiscard]] const std::vector<size_t>& terms() const { return terms_; }
  [[nodiscard]] Coefficient& Of(size_t term) { return model.coefficients[places_[term]]; }

  // Sets these terms' estimates, the intercept that goes with them, and the sums of squares.
  void Estimate(std::span<const size_t> terms, std::span<const DoubleDouble> estimates,
                DoubleDouble residual_squares);
  // The model with no estimate at all, and this reason.
  [[nodiscard]] Model GiveUp(const std::string& note);

  Model model;

 private:
  Feature ColumnsOf(size_t feature);
  void AddReferencePairs();

  const CofactorMatrix& matrix_;
  const Design& design_;
  std::vector<size_t> terms_;
  std::vector<size_t> places_;         // Among the coefficients, by term.
  std::vector<size_t> column_places_;  // Among the model's columns, by the matrix's.
};

}  // namespace ufl
