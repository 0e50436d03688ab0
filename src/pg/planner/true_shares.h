#pragma once

// The true answers that tuning fits to, under the active snapshot and the user's own rights.
// Everything here throws.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/estimate/learn.h"
#include "pg/query/clause_reader.h"

namespace ufl::pg {

class TrueShares {
 public:
  // The clauses will be on `learned`, and are tried on the columns of the same names in `counted`,
  // which may be the same table. About `queries` are to come.
  TrueShares(Oid learned, Oid counted, size_t queries);

  [[nodiscard]] double rows() const { return rows_; }
  // `clauses` are bare, and on the relation numbered `relation`. There must be rows.
  [[nodiscard]] double Of(PlannerInfo* root, Index relation, List* clauses) const;

 private:
  void TakeCensus(Oid counted);
  [[nodiscard]] double Count(const std::string& filter) const;

  Oid learned_;
  std::string from_;
  double rows_ = 0;
  // A table that fits in memory is read once, into a model that holds every row. That answers most
  // clauses exactly, in microseconds; the others are counted.
  estimate::LearnedModel census_bytes_;
  std::unique_ptr<estimate::Model> census_;
  std::vector<ColumnType> types_;
};

}  // namespace ufl::pg
