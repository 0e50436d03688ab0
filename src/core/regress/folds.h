#pragma once

// A row's fold is a hash of its values, so that it is the same in every run and in every process,
// and rows can be taken out of a matrix again. Stored matrices depend on this hash: never change
// it.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/regress/groups.h"
#include "core/table/row_source.h"

namespace ufl {

constexpr size_t kDefaultFolds = 10;
constexpr size_t kMostFolds = 100;
// A matrix's fold_by where its rows' places chose their folds.
constexpr const char* kFoldByPosition = "(position)";

// Equal rows share a fold, so that a fit is tested only on kinds of rows that it has never seen,
// and looks far worse than it is. This says whether the folds' sizes show so few kinds that it
// matters. Rows that a join repeats belong together; a label is the first column.
[[nodiscard]] bool AreLumpy(const Groups& groups, bool has_label);

class FoldChooser {
 public:
  explicit FoldChooser(size_t folds) : folds_(folds) {}

  // The fold of each row, from 0; it lasts until the next call. A column's codes must be hashes
  // themselves. A lone column of whole numbers from 0 to the count of folds numbers them.
  [[nodiscard]] std::span<const uint32_t> Choose(std::span<const ValueColumn> columns, size_t rows);

 private:
  size_t folds_;
  std::vector<uint64_t> sums_;
  std::vector<uint32_t> chosen_;
};

}  // namespace ufl
