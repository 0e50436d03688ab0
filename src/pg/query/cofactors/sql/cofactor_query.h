#pragma once

// The cofactors of a source as one query of plain SQL (Olteanu and Schleich's F/SQL). It makes the
// engine's passes over the join tree, each step a CTE that groups by keys, in exact numeric.
// A sum is a row and not a column, so no limit on columns applies. This throws, and never longjmps.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "pg/query/cofactors/request.h"
#include "pg/query/statement.h"

namespace ufl::pg {

// The query's columns. A group's tallies come first, and then its sums by degree.
enum class SumColumn : uint8_t {
  kRowTerm,
  kColumnTerm,
  kValue,
  kDegree,
  kGroupKey,
  kGroupId,
  kRowId,
  kColumnId,
  kFeature,
  kLevels,
};

// The row_id of what is no sum of products. The intercept's is 0, and a term's is positive.
struct TallyId {
  static constexpr int64_t kRowsJoined = -1;
  static constexpr int64_t kRowsUsed = -2;
  static constexpr int64_t kLogWeights = -3;
  // Less the position of a wanted output that has a missing value.
  static constexpr int64_t kMissing = -4;
};

// One or two CTEs, and the place in the join tree of the input that they work on, if on one.
struct CofactorStep {
  std::optional<std::string> input;
  std::optional<std::string> parent;
  std::string text;
};

struct CofactorQuery {
  std::string text;
  std::vector<CofactorStep> steps;
  // Plain SQL can't raise an error, so the query casts the message of one of these to an integer.
  std::vector<Error> refusals;
};

[[nodiscard]] CofactorQuery WriteCofactorQuery(const Statement& statement,
                                               const CofactorRequest& request);

}  // namespace ufl::pg
