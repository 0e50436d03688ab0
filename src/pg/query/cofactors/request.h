#pragma once

// From a user's options to the columns that must be read. This throws, and never longjmps.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/regress/cofactor_spec.h"
#include "pg/query/cofactors/options.h"
#include "pg/query/scan/input_reader.h"
#include "pg/query/split/split.h"

namespace ufl::pg {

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
