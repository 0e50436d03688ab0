#pragma once

// The cofactors of a user's source. This throws, and never longjmps.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/join/factorized_view.h"
#include "core/regress/sum_cofactors.h"
#include "pg/query/cofactors/request.h"
#include "pg/query/factorized_source.h"
#include "pg/query/lineage.h"

namespace ufl::pg {

struct SourceCofactors {
  // Once for each group, which comes with its lineage.
  [[nodiscard]] Group Take(size_t index);

  std::vector<Column> group_columns;
  Groups groups;  // In the order of their keys. Without group_by, exactly one.
  std::vector<Lineage> outputs;
};

[[nodiscard]] SourceCofactors ComputeCofactors(const std::string& source,
                                               const CofactorOptions& options);

class ShardSums;

// One source, ready to be summed by this process.
class CofactorJob {
 public:
  CofactorJob(const Statement& statement, const CofactorOptions& options,
              const CofactorRequest& request, const Split& split, List* plans = NIL);
  // Over only a part of one input.
  CofactorJob(CofactorJob& whole, size_t input, PlannedStmt* part);
  ~CofactorJob();

  // Over this process's share of the root.
  [[nodiscard]] Attempt Sum(Care care);
  // Over all rows, with shards and workers where they pay.
  [[nodiscard]] Attempt SumOnce(Care care);
  // The same, as often as the digits need.
  [[nodiscard]] Groups SumAll();
  // After the last sum, unless an error ends the call.
  void Close();

  // For a walk of one's own.
  [[nodiscard]] const JoinTree& tree() const { return view ? view->tree() : source.tree(); }
  [[nodiscard]] std::span<RowSource* const> sources() const {
    return view ? view->sources() : source.sources();
  }
  // From here on, every scan of the root gives the same rows, and so those of shards are fetched.
  void MakeRepeatable() {
    has_asked_shards_ = true;
    if (!view) source.MakeRootRepeatable();
  }
  // Whether the rows that join must be found before any value is loaded.
  [[nodiscard]] bool MustReduce() const {
    return source.split().caution != Caution::kNone && source.tree().size() > 1;
  }

  const Statement& statement;
  const CofactorOptions& options;
  const CofactorRequest& request;
  FactorizedSource source;
  CofactorSpec spec;
  std::optional<FactorizedView> view;  // If there is one, it is summed in place of the source.
  bool folds_are_lumpy = false;        // Set by SumAll(), unless the user chose them.

 private:
  [[nodiscard]] ShardSums* Shards();

  std::unique_ptr<ShardSums> shards_;
  bool has_asked_shards_ = false;
};

// Runs `body` read-only and under one snapshot. If an expression fails for a row that the join may
// drop, it runs again on a job that takes more care. Where equal rows crowd into folds, it runs
// again with folds by position.
void WithJob(Statement statement, CofactorOptions options, FunctionRef<void(CofactorJob&)> body);

// Raises an error if an option that needs a job comes with the method that has none.
void RefuseInSql(const CofactorOptions& options, const std::string& option);

}  // namespace ufl::pg
