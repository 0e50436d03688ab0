#pragma once

// A row's residual is a sum with one part from each input. That is what lets a model be applied to
// a join without building it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/regress/feature_reader.h"
#include "core/regress/predict/predictor.h"

namespace ufl {

// A model, and a join that has its columns. The spec's first column is the label.
struct Application {
  const Model& model;
  const CofactorSpec& spec;
  std::vector<size_t> columns;  // The spec's, for each that the model needs.
  // The level in one of the model's columns that batches call `code`; nothing if it is unseen.
  FunctionRef<std::optional<size_t>(size_t column, uint32_t code)> find_level;
};

// One input's share of a row of the join.
struct RowShare {
  struct TermValue {
    uint32_t slope;
    DoubleDouble value;  // Less its effect's centre.
  };

  bool complete = false;
  bool seen = false;  // Complete, and with no unseen level. The rest is set only then.
  double weight = 1;
  double label = 0;  // Less the predictor's base.
  double residual = 0;
  std::vector<TermValue> terms;
};

class ResidualReader {
 public:
  explicit ResidualReader(const Application& application);

  void Read(size_t input, Batch& batch, std::span<const uint32_t> rows);
  // Of the i-th of those rows. It lasts until the next call.
  [[nodiscard]] const RowShare& At(size_t i);

  [[nodiscard]] const FeatureReader& features() const { return features_; }
  [[nodiscard]] size_t slopes() const { return predictor_.slopes().size(); }

 private:
  [[nodiscard]] bool ReadInputs(size_t i);

  const Application& application_;
  const Predictor predictor_;
  FeatureReader features_;
  RowCounts complete_;
  // Of the input in hand.
  bool has_label_ = false;
  std::vector<size_t> columns_;
  std::vector<const Effect*> effects_;

  std::vector<Vector<std::optional<size_t>>> levels_;  // By the model's column, and by code.
  std::vector<Input> inputs_;
  RowShare share_;
};

}  // namespace ufl
