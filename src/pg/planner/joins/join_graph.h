#pragma once

// The learned estimates for the joins of one query level. Everything here throws.

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pg/planner/joins/cover.h"
#include "pg/planner/joins/known_rows.h"

namespace ufl::pg {

class JoinGraph {
 public:
  // The tables must have their sizes.
  JoinGraph(JoinShape shape, Purpose purpose);

  // The planner's graph for a level, made at the first call. Null if it has one table or too many,
  // or only looks up one row of each.
  [[nodiscard]] static std::shared_ptr<JoinGraph> Of(PlannerInfo* root);
  // From the planner, runs `body` on that graph if there is one. Once memory has run out, the level
  // has none. May longjmp.
  static void Consult(PlannerInfo* root, FunctionRef<void(JoinGraph&)> body);

  [[nodiscard]] const JoinShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const JoinInput> inputs() const { return inputs_; }
  [[nodiscard]] std::span<const KeyEdge> edges() const { return edges_; }

  // Of one table or several.
  [[nodiscard]] double Rows(TableSet tables);
  // The same, but nothing if the synopses know none of the joins between these tables.
  [[nodiscard]] std::optional<double> LearnedRows(TableSet tables);
  // Of an inner join by this edge alone.
  [[nodiscard]] double RowsOf(const KeyEdge& edge);
  // The same without the filters of the right table.
  [[nodiscard]] double MatchesOf(const KeyEdge& edge);
  // Of a cover's tree, and the standard error of its logarithm.
  [[nodiscard]] double RowsOf(const Cover::Tree& tree);
  [[nodiscard]] double LogErrorOf(const Cover::Tree& tree);
  // A sentence on what is left to PostgreSQL in this join; empty if nothing is.
  [[nodiscard]] std::string WhatIsLeft(TableSet tables) const;

 private:
  // See known_rows.h.
  [[nodiscard]] std::optional<double> Known(TableSet tables) const;
  [[nodiscard]] std::vector<estimate::JoinEdge> InEstimator(
      std::vector<estimate::JoinEdge> edges) const;
  void SeedClauses();

  JoinShape shape_;
  KnownRows known_rows_;
  std::vector<JoinInput> inputs_;
  std::vector<KeyEdge> edges_;
  estimate::JoinEstimator estimator_;
  // For each table that has an edge, its number in the estimator.
  std::vector<uint8_t> places_;
  std::unordered_map<TableSet, double> rows_;
};

}  // namespace ufl::pg
