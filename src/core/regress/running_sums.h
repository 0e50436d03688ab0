#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/regress/cofactor_spec.h"
#include "core/regress/feature_reader.h"
#include "core/regress/pass_layout.h"
#include "core/regress/row_block.h"

namespace ufl {

struct GroupSums {
  // Against the dense row: first each dense position, then each sparse term.
  RowBlock products;
  SymmetricMatrix sparse_products;
  int64_t rows_joined = 0;
  int64_t rows_used = 0;
  DoubleDouble log_weights;
  std::vector<int64_t> input_rows;             // By input: its own rows that are in those used.
  Vector<std::optional<DoubleDouble>> shifts;  // Only in a group's first fold.
};

// What a pass has summed so far, in the pass's own order, and how that becomes matrices.
class RunningSums {
 public:
  RunningSums(const CofactorSpec& spec, const PassLayout& layout);

  // Groups count from 1, and each fold of a group is one. The result has room for every sparse
  // term so far.
  GroupSums& group(uint32_t id);

  // Levels become terms when a used row first has them, so no other row adds one.
  uint32_t SparseTerm(size_t feature, uint32_t code) {
    const Vector<uint32_t>& known = terms_by_code_[feature];
    return code < known.size() && known[code] != 0 ? known[code] - 1 : AddTerm(feature, code);
  }
  [[nodiscard]] size_t sparse_terms() const { return sparse_.size(); }

  // By dense position; unset until a row gives it. Groups may lie far apart, so each has its own,
  // unless one was set for all under the id 0.
  std::optional<DoubleDouble>& shift(size_t position, uint32_t id = 0);

  // Whether the shift lies so far from the values that digits are lost even in double-double.
  [[nodiscard]] bool ShiftStrays(size_t position) const;

  // `noise` is the relative error of the arithmetic that was used.
  [[nodiscard]] std::vector<Group> Finish(const FeatureReader& reader, LevelNamer name,
                                          LevelOrder order, double noise);

 private:
  struct Level {
    size_t feature;
    uint32_t code;
  };

  uint32_t AddTerm(size_t feature, uint32_t code);
  [[nodiscard]] CofactorMatrix AllTerms(const FeatureReader& reader, LevelNamer name) const;
  [[nodiscard]] DoubleDouble Cell(const GroupSums& sums, size_t a, size_t b) const;
  void FillSums(std::span<GroupSums* const> folds, std::span<const size_t> rows,
                CofactorMatrix& matrix) const;
  void FillCounts(std::span<GroupSums* const> folds, CofactorMatrix& matrix) const;

  const CofactorSpec& spec_;
  const PassLayout& layout_;
  std::deque<GroupSums> groups_;
  std::vector<std::optional<DoubleDouble>> shifts_;
  std::vector<Level> sparse_;
  std::vector<Vector<uint32_t>> terms_by_code_;  // One more than the term.
};

}  // namespace ufl
