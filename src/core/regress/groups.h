#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/arena.h"
#include "core/base/array.h"
#include "core/regress/cofactor_spec.h"

namespace ufl {

// A list of groups. As objects, small ones would be mostly overhead, and freeing millions would
// keep a cancel waiting, so they are kept as bytes.
class Groups {
 public:
  [[nodiscard]] size_t size() const { return entries_.size(); }

  void Add(Group group);
  void Append(Groups others);
  void Replace(size_t index, Group group);

  // The group is valid only during the visit.
  void ForEach(FunctionRef<void(const Group&)> visit) const;
  // Once for each: a large group is moved out.
  [[nodiscard]] Group Take(size_t index);

  // Sorts them by their keys, NULLs last, and adds up those whose keys are equal. `columns`
  // describe the keys.
  void Merge(std::span<const Column> columns, LevelOrder order, size_t max_terms);

 private:
  struct Entry {
    std::span<const std::string_view> key;  // NULL has no data().
    std::string_view matrix;                // Empty if it is among the large ones.
    size_t large;
  };

  Entry Keep(Group group);
  void Read(const Entry& entry, Group& group) const;
  [[nodiscard]] std::vector<size_t> RankKeys(size_t part, const Column& column,
                                             LevelOrder order) const;

  Array<Entry> entries_;
  Arena bytes_;
  std::vector<Group> large_;
};

}  // namespace ufl
