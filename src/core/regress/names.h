#pragma once

// From the names that a user types to the columns that they mean.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/regress/cofactor_matrix.h"

namespace ufl {

// The columns of exactly this name, else those of this name in another case.
[[nodiscard]] std::vector<size_t> ColumnsNamed(std::span<const std::string> columns,
                                               const std::string& name);

// The one column that the name means. `option` is where the user wrote it.
[[nodiscard]] size_t FindColumn(std::span<const std::string> columns, const std::string& name,
                                const std::string& option);

// The options that choose features, as the user wrote them.
struct FeatureOptions {
  std::optional<std::string> label;
  std::optional<std::vector<std::string>>
      features;  // By default, all columns that have no other use.
  std::vector<std::string> exclude;
  std::vector<std::string> interactions;  // As "a:b".
};

struct ChosenFeatures {
  std::optional<size_t> label;
  std::vector<Feature> features;  // Without the label; single columns first.
  std::vector<bool> excluded;     // By column.
};

// `reserved` are the columns that other options name.
[[nodiscard]] ChosenFeatures ChooseFeatures(std::span<const std::string> columns,
                                            const FeatureOptions& options,
                                            std::span<const size_t> reserved = {});

[[nodiscard]] std::vector<std::string> ColumnNames(const CofactorMatrix& matrix);

// The position of the feature that has these columns, in either order.
[[nodiscard]] std::optional<size_t> FindFeature(std::span<const Feature> features,
                                                const Feature& sought);

// As: "a", "b" and "c". A long list is cut short.
[[nodiscard]] std::string ListOfNames(std::span<const std::string> names);

}  // namespace ufl
