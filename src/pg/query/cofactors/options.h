#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/regress/names.h"

namespace ufl::pg {

// How the sums are computed. All give the same matrix.
enum class Method : uint8_t { kStreamed, kMaterialized, kSql };

// The options that decide what is summed, as the user wrote them.
struct CofactorOptions {
  FeatureOptions features;
  std::vector<std::string> categorical;
  std::optional<std::string> weights;
  std::vector<std::string> group_by;
  std::optional<std::string> cluster_by;
  size_t folds = 1;
  std::optional<std::string> fold_by;
  // In place of fold_by: the names of outputs that were added after the source's own.
  std::vector<std::string> fold_row;
  bool folds_by_position = false;  // For rows whose values don't tell them apart.
  Method method = Method::kStreamed;
  bool precise = false;  // Even if a fit of these rows would not need it.
};

}  // namespace ufl::pg
