#include "core/regress/model_draft.h"

#include <algorithm>

#include "core/regress/basis.h"

namespace ufl {

ModelDraft::ModelDraft(const CofactorMatrix& matrix, const Design& design)
    : model{.label = matrix.columns[matrix.features[matrix.terms[design.label].feature][0]],
            .weights = matrix.weights,
            .intercept = design.intercept,
            .rows = matrix.rows,
            .total_weight = matrix.TotalWeight().hi},
      matrix_(matrix),
      design_(design),
      places_(matrix.terms.size(), SIZE_MAX),
      column_places_(matrix.columns.size(), SIZE_MAX) {
  const std::vector<size_t> terms = DesignTerms(matrix, design);
  model.coefficients.reserve(terms.size() + 1);
  if (design.intercept) model.coefficients.push_back({.name = kInterceptName});
  for (const size_t t : terms) {
    const Term& term = matrix.terms[t];
    places_[t] = model.coefficients.size();
    model.coefficients.push_back({matrix.TermName(t), ColumnsOf(term.feature), term.levels});
    if (design.IsSelected(term.feature)) {
      terms_.push_back(t);
    } else {
      Of(t).note = "not selected";
    }
  }
  AddReferencePairs();
}

// The model takes only the columns that its terms have.
Feature ModelDraft::ColumnsOf(size_t feature) {
  Feature columns = matrix_.features[feature];
  for (size_t& column : columns) {
    if (column_places_[column] == SIZE_MAX) {
      column_places_[column] = model.columns.size();
      model.columns.push_back(matrix_.columns[column]);
    }
    column = column_places_[column];
  }
  return columns;
}

void ModelDraft::AddReferencePairs() {
  for (const size_t f : design_.features) {
    if (matrix_.features[f].size() < 2 || !matrix_.IsIndicator(f)) continue;
    for (const Term& term : std::ranges::equal_range(matrix_.terms, f, {}, &Term::feature)) {
      if (places_[&term - matrix_.terms.data()] == SIZE_MAX)
        model.reference_pairs.push_back({ColumnsOf(f), term.levels});
    }
  }
}

void ModelDraft::Estimate(std::span<const size_t> terms, std::span<const DoubleDouble> estimates,
                          DoubleDouble residual_squares) {
  const auto mean = [&](size_t t) { return design_.intercept ? matrix_.Mean(t) : DoubleDouble{}; };
  DoubleDouble intercept = mean(design_.label);
  model.label_mean = intercept.hi;
  for (size_t i = 0; i < terms.size(); ++i) {
    Coefficient& coefficient = Of(terms[i]);
    coefficient.estimate = estimates[i].hi;
    coefficient.mean = mean(terms[i]);
    intercept -= estimates[i] * coefficient.mean;
  }
  if (design_.intercept) model.coefficients.front().estimate = intercept.hi;

  const DoubleDouble total =
      Basis(matrix_, design_.intercept).Product(design_.label, design_.label);
  model.residual_squares = std::max(residual_squares.hi, 0.0);
  if (std::ranges::any_of(estimates, [](DoubleDouble estimate) { return estimate.hi != 0; }))
    model.explained_squares = std::max((total - residual_squares).hi, 0.0);
}

Model ModelDraft::GiveUp(const std::string& note) {
  for (Coefficient& coefficient : model.coefficients) coefficient.note = note;
  return std::move(model);
}

}  // namespace ufl
