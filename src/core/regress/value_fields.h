#pragma once

// The stored layout of each value, once for both reading and writing.

#include "core/regress/model.h"
#include "core/regress/sum_cofactors.h"

namespace ufl {

constexpr int kFormatVersion = 1;

constexpr const char* FormatName(const CofactorMatrix* /*type*/) {
  return "ufl_qa.cofactor_matrix";
}
constexpr const char* FormatName(const Model* /*type*/) { return "ufl_qa.model"; }
constexpr const char* FormatName(const Attempt* /*type*/) { return "ufl_qa.attempt"; }

constexpr std::array<const char*, 5> kColumnKindNames = {"exact", "decimal", "float8", "float4",
                                                         "categorical"};

void ForEachField(Column& column, const auto& field) {
  field("name", column.name);
  field("kind", column.kind);
  if (!column.IsCategorical()) return;
  field("type", column.type);
  field("collation", column.collation);
  field("levels", column.levels);
}

void ForEachField(Term& term, const auto& field) {
  field("feature", term.feature);
  field("levels", term.levels);
  field("shift", term.shift);
  field("noise", term.noise);
}

void ForEachField(RowTally& rows, const auto& field) {
  field("used", rows.used);
  field("dropped", rows.dropped);
  field("dropped_through", rows.dropped_through);
  field("log_weights", rows.log_weights);
}

void ForEachField(CofactorMatrix& matrix, const auto& field) {
  field("rows", matrix.rows);
  field("weights", matrix.weights);
  field("columns", matrix.columns);
  field("features", matrix.features);
  field("terms", matrix.terms);
  field("sums", matrix.sums);
}

void ForEachField(Coefficient& coefficient, const auto& field) {
  field("term", coefficient.name);
  field("estimate", coefficient.estimate);
  field("std_error", coefficient.std_error);
  field("note", coefficient.note);
  field("columns", coefficient.columns);
  field("levels", coefficient.levels);
}

void ForEachField(Model& model, const auto& field) {
  field("label", model.label);
  field("coefficients", model.coefficients);
  field("rows", model.rows);
  field("weights", model.weights);
  field("intercept", model.intercept);
  field("rank", model.rank);
  field("residual_squares", model.residual_squares);
  field("explained_squares", model.explained_squares);
  field("columns", model.columns);
}

void ForEachField(Group& group, const auto& field) {
  field("key", group.key);
  field("cofactors", group.cofactors);
}

void ForEachField(Attempt& attempt, const auto& field) {
  field("groups", attempt.groups);
  field("shift_strays", attempt.shift_strays);
}

}  // namespace ufl
