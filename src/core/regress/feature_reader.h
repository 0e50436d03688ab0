#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/double_double.h"
#include "core/join/row_counts.h"
#include "core/regress/cofactor_spec.h"
#include "core/regress/folds.h"
#include "core/table/key_index.h"
#include "core/table/row_source.h"

namespace ufl {

[[nodiscard]] inline DoubleDouble NumberAt(const ValueColumn& column, size_t row) {
  return {column.high[row], column.low != nullptr ? column.low[row] : 0};
}

// Turns the columns of one batch after another into features, weights and groups. Rows are
// numbered as they were loaded.
class FeatureReader {
 public:
  explicit FeatureReader(const CofactorSpec& spec);

  // Loads these rows, and sets complete[i] to 0 where a value is missing or the weight is 0, else
  // to 1. With `in_join`, it remembers the columns that drop a row.
  void Read(size_t input, Batch& batch, std::span<const uint32_t> rows, bool in_join,
            RowCounts& complete);

  // Raises an error for an infinite value or a negative weight in these rows. Only rows that are
  // used may do so, and which those are is known only on the way down.
  void Check(std::span<const uint32_t> rows) const;

  // One of the spec's columns, and one among all that the input loads.
  [[nodiscard]] const ValueColumn& Loaded(size_t column) const {
    return LoadedAt(spec_.places[column].position);
  }
  [[nodiscard]] const ValueColumn& LoadedAt(size_t position) const { return loaded_[position]; }
  // A sparse feature has codes, and numbers only if it is an interaction with a number.
  [[nodiscard]] const ValueColumn& feature(size_t index) const { return features_[index].values; }
  // Positive. Null unless this input has the weights.
  [[nodiscard]] const double* weights() const {
    return weights_.empty() ? nullptr : weights_.data();
  }
  // The group of each row of the root, from 1.
  void ReadGroups(std::span<uint32_t> groups);
  // The fold of each of its rows, from 0.
  [[nodiscard]] std::span<const uint32_t> ReadFolds(size_t rows);

  // The code of each of a sparse feature's columns; 0 for a number.
  [[nodiscard]] std::array<uint32_t, 2> ColumnCodes(size_t feature, uint32_t code) const;
  [[nodiscard]] std::vector<std::optional<std::string>> GroupKey(uint32_t group,
                                                                 LevelNamer name) const;
  [[nodiscard]] std::vector<std::string> DroppedThrough() const;

 private:
  struct FeatureValues {
    ValueColumn values;
    std::vector<double> high;
    std::vector<double> low;
    std::vector<uint32_t> codes;
    KeyIndex pairs{2};
  };

  bool DropMissing(size_t column, RowCounts& complete);
  bool ReadWeights(RowCounts& complete);
  void FormFeature(size_t index, size_t rows);

  const CofactorSpec& spec_;
  std::span<const ValueColumn> loaded_;
  std::vector<FeatureValues> features_;
  std::vector<double> weights_;
  std::vector<size_t> suspect_columns_;  // Of this batch: those with a value that is not finite.
  std::vector<bool> drops_rows_;         // By column, and last the weights.
  KeyIndex groups_;
  FoldChooser folds_;
};

}  // namespace ufl
