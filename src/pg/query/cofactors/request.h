#pragma once

// From a user's options to the columns that must be read. This throws, and never longjmps.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/regress/cofactor_spec.h"
#include "core/regress/names.h"
#include "pg/query/scan/input_reader.h"
#include "pg/query/split/split.h"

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

struct SourceColumn {
  std::string name;
  Oid type;
  Oid collation;
};

[[nodiscard]] std::vector<SourceColumn> ColumnsOf(const Query* query);

// The options, read against a source's columns. The wanted outputs are the matrix's columns, then
// the weights if there are any, then others, and last the groups' columns.
struct CofactorRequest {
  CofactorRequest(std::span<const SourceColumn> columns, const CofactorOptions& options);

  // `places` are those of the wanted outputs.
  [[nodiscard]] CofactorSpec SpecAt(std::span<const Place> places) const;

  CofactorMatrix shape;
  std::vector<Column> group_columns;
  SplitRequest split;
  std::vector<ValueUse> uses;
  size_t folds;
  // Among the wanted outputs.
  std::optional<size_t> cluster;
  std::vector<size_t> fold_by;
};

}  // namespace ufl::pg
