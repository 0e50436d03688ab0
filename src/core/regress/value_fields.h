#pragma once

// The stored layout of each value, once for both reading and writing.

#include "core/base/error.h"
#include "core/regress/model.h"
#include "core/regress/sum_cofactors.h"

namespace ufl {

constexpr int kFormatVersion = 1;

constexpr const char* FormatName(const CofactorMatrix* /*type*/) {
  return "ufl_qa.cofactor_matrix";
}
constexpr const char* FormatName(const Model* /*type*/) { return "ufl_qa.model"; }
constexpr const char* FormatName(const Attempt* /*type*/) { return "ufl_qa.attempt"; }

[[noreturn]] inline void RefuseDamaged(const std::string& type, const std::string& detail) {
  throw Error(ErrorKind::kDamagedValue, "invalid value for type " + type, detail);
}

[[noreturn]] inline void RefuseNewer(const std::string& type, const std::string& version) {
  throw Error(ErrorKind::kNotSupported, "this " + type + " was written by a newer ufl_qa",
              "Its format is version " + version + ", and this release reads version " +
                  std::to_string(kFormatVersion) + ".",
              "Upgrade the extension.");
}

constexpr auto NamesOf(ColumnKind /*type*/) {
  return std::array{"exact", "decimal", "float8", "float4", "categorical"};
}
constexpr auto NamesOf(Unit /*type*/) {
  return std::array{"number",    "boolean",     "money", "date",
                    "timestamp", "timestamptz", "time",  "interval"};
}
constexpr auto NamesOf(Step::Change /*type*/) { return std::array{"start", "add", "drop"}; }
constexpr auto NamesOf(StdErrors /*type*/) { return std::array{"classical", "hc1"}; }

void ForEachField(Column& column, const auto& field) {
  field("name", column.name);
  field("kind", column.kind);
  field("unlike", column.unlike);
  field("repeats", column.repeats);
  if (!column.IsCategorical()) return field("unit", column.unit);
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

void ForEachField(Fold& fold, const auto& field) {
  field("rows", fold.rows);
  field("sums", fold.sums);
}

void ForEachField(CofactorMatrix& matrix, const auto& field) {
  field("rows", matrix.rows);
  field("weights", matrix.weights);
  field("columns", matrix.columns);
  field("features", matrix.features);
  field("terms", matrix.terms);
  field("sums", matrix.sums);
  field("fold_by", matrix.fold_by);
  field("folds", matrix.folds);
}

void ForEachField(Coefficient& coefficient, const auto& field) {
  field("term", coefficient.name);
  field("estimate", coefficient.estimate);
  field("std_error", coefficient.std_error);
  field("note", coefficient.note);
  field("columns", coefficient.columns);
  field("levels", coefficient.levels);
  field("mean", coefficient.mean);
}

void ForEachField(LevelPair& pair, const auto& field) {
  field("columns", pair.columns);
  field("levels", pair.levels);
}

void ForEachField(Penalty& penalty, const auto& field) {
  field("lambda", penalty.lambda);
  field("l1_ratio", penalty.l1_ratio);
}

void ForEachField(PathPoint& point, const auto& field) {
  field("lambda", point.lambda);
  field("terms", point.terms);
  field("rmse", point.rmse);
  field("cv_rmse", point.cv_rmse);
  field("cv_std_error", point.cv_std_error);
}

void ForEachField(Step& step, const auto& field) {
  field("change", step.change);
  field("feature", step.feature);
  field("terms", step.terms);
  field("residual_squares", step.residual_squares);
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
  field("penalty", model.penalty);
  field("cv_rmse", model.cv_rmse);
  field("std_errors", model.std_errors);
  field("clusters", model.clusters);
  field("columns", model.columns);
  field("reference_pairs", model.reference_pairs);
  field("steps", model.steps);
  field("path", model.path);
  field("label_mean", model.label_mean);
  field("total_weight", model.total_weight);
  field("root", model.root);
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
