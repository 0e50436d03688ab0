#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/arena.h"
#include "core/regress/cofactor_spec.h"
#include "core/regress/feature_reader.h"
#include "core/regress/group_sums.h"
#include "core/regress/pass_layout.h"

namespace ufl {

// What a pass has summed so far, in the pass's own order, and how that becomes matrices.
class RunningSums {
 public:
  RunningSums(const CofactorSpec& spec, const PassLayout& layout);

  // Groups count from 1, and each fold of a group is one. The result is valid until a new group is
  // asked for.
  GroupSums& group(uint32_t id) {
    if (id > groups_.size()) AddGroups(id);
    return groups_[id - 1];
  }

  // Levels become terms when a used row first has them, so no other row adds one.
  uint32_t SparseTerm(size_t feature, uint32_t code) {
    const Vector<uint32_t>& known = terms_by_code_[feature];
    return code < known.size() && known[code] != 0 ? known[code] - 1 : AddTerm(feature, code);
  }
  // A group has sums only of the terms that it has met, under numbers of its own. This turns terms
  // into those, and makes room for them.
  GroupSums& Meet(uint32_t id, std::span<uint32_t> terms);

  // By dense position; unset until a row gives it. Groups may lie far apart, so each has its own,
  // unless one was set for all under the id 0.
  std::optional<DoubleDouble>& shift(size_t position, uint32_t id = 0);

  // Whether the shift lies so far from the values that digits are lost even in double-double.
  [[nodiscard]] bool ShiftStrays(size_t position) const;

  // `noise` is the relative error of the arithmetic that was used.
  void Finish(const FeatureReader& reader, LevelNamer name, LevelOrder order, double noise,
              FunctionRef<void(Group)> take);

 private:
  struct Level {
    size_t feature;
    uint32_t code;
  };

  [[nodiscard]] uint32_t FirstFold(uint32_t id) const { return id - (id - 1) % spec_.folds; }
  void AddGroups(uint32_t last);
  uint32_t AddTerm(size_t feature, uint32_t code);
  // How many sparse terms the group has met.
  [[nodiscard]] uint32_t MetCount(uint32_t id) const;
  void MakeRoom(GroupSums& sums, uint32_t terms);

  [[nodiscard]] CofactorMatrix AllTerms(const FeatureReader& reader, LevelNamer name) const;
  [[nodiscard]] std::vector<size_t> FillTerms(uint32_t first_fold, const CofactorMatrix& all,
                                              double noise, CofactorMatrix& matrix);
  [[nodiscard]] DoubleDouble Cell(const GroupSums& sums, size_t a, size_t b) const;
  void FillSums(std::span<const GroupSums> folds, std::span<const size_t> rows,
                CofactorMatrix& matrix) const;
  void FillCounts(std::span<const GroupSums> folds, CofactorMatrix& matrix) const;

  const CofactorSpec& spec_;
  const PassLayout& layout_;
  Arena arena_;
  Array<GroupSums> groups_;
  KeyIndex meetings_{2};          // Of a group's first fold and a term.
  Array<uint32_t> own_terms_{1};  // For each meeting, the term's number in the group.
  std::vector<std::optional<DoubleDouble>> shifts_;
  std::vector<Level> sparse_;
  std::vector<Vector<uint32_t>> terms_by_code_;  // One more than the term.
};

}  // namespace ufl
