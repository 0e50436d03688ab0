#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/regress/cofactor_spec.h"

namespace ufl {

// Sorts groups by their keys, NULLs last, and adds up those whose keys are equal. `columns`
// describe the keys.
[[nodiscard]] std::vector<Group> MergeGroups(std::vector<Group> groups,
                                             std::span<const Column> columns, LevelOrder order,
                                             size_t max_terms);

}  // namespace ufl
