#pragma once

// The cofactors of a user's source. This throws, and never longjmps.

#include <optional>
#include <string>
#include <vector>

#include "core/join/factorized_view.h"
#include "core/regress/sum_cofactors.h"
#include "pg/query/cofactors/request.h"
#include "pg/query/factorized_source.h"

namespace ufl::pg {

struct SourceCofactors {
  std::vector<Column> group_columns;
  std::vector<Group> groups;  // In the order of their keys. Without group_by, exactly one.
};

[[nodiscard]] SourceCofactors ComputeCofactors(const std::string& source,
                                               const CofactorOptions& options);

// One source, ready to be summed by this process.
struct CofactorJob {
  CofactorJob(const Statement& statement, const CofactorOptions& options,
              const CofactorRequest& request, const Split& split, List* plans = NIL);

  // Over this process's share of the root.
  [[nodiscard]] Attempt Sum(Care care);

  const Statement& statement;
  const CofactorOptions& options;
  const CofactorRequest& request;
  FactorizedSource source;
  CofactorSpec spec;
  std::optional<FactorizedView> view;  // If there is one, it is summed in place of the source.
};

}  // namespace ufl::pg
