#pragma once

// Cofactors over shards. This throws, and never longjmps.

#include <deque>
#include <memory>

#include "pg/query/cofactors/job.h"
#include "pg/query/shards/placement.h"

namespace ufl::pg {

class ShardSums {
 public:
  // Null unless some shard is to sum its own rows.
  [[nodiscard]] static std::unique_ptr<ShardSums> For(CofactorJob& job);

  ShardSums(CofactorJob& job, std::unique_ptr<Placement> placement);

  // The groups of every shard and of the parts that are read here, yet to be merged.
  [[nodiscard]] Attempt Sum(Care care);
  // An estimate, of the facts.
  [[nodiscard]] double rows() const;
  // After the last sum, unless an error ends the call.
  void Close();

 private:
  [[nodiscard]] std::string Outputs() const;
  [[nodiscard]] Attempt Read(const Answer& answer, const Shard& shard) const;

  CofactorJob& job_;
  std::unique_ptr<Placement> placement_;
  std::deque<CofactorJob> rest_;
};

// About what a shard sends back for a matrix of this many features.
[[nodiscard]] double MatrixBytes(size_t features, size_t folds);

}  // namespace ufl::pg
