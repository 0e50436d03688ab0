#pragma once

// One table of a query under planning, with its model. Everything here throws.

#include <memory>
#include <optional>
#include <vector>

#include "pg/catalog/learned_table.h"

#include "pg/query/clause_reader.h"

namespace ufl::pg {

class ModelledScan {
 public:
  // Nothing unless it is a plain scan of a table that has a model, outside any barrier view.
  [[nodiscard]] static std::optional<ModelledScan> Of(PlannerInfo* root, RelOptInfo* rel);
  // The same, but nothing either if the planner may not use the model.
  [[nodiscard]] static std::optional<ModelledScan> ForPlanner(PlannerInfo* root, RelOptInfo* rel);
  // Why that gives nothing for a plain scan, in a sentence.
  [[nodiscard]] static const char* Obstacle(PlannerInfo* root, RelOptInfo* rel);

  [[nodiscard]] const LearnedTable& table() const { return *table_; }
  // Whether the user may read every column of every row.
  [[nodiscard]] bool all_is_visible() const { return all_is_visible_; }
  // The same for the columns in one clause.
  [[nodiscard]] bool MayRead(Node* clause) const;

  // `rows`, narrowed by a clause. Nothing if the clause has a form that the model cannot read, or
  // if its answer would tell of values that the user may not read.
  [[nodiscard]] std::optional<estimate::Predicate> Narrow(const estimate::Predicate& rows,
                                                          const RestrictInfo& clause) const;
  // The same for every clause in a list.
  [[nodiscard]] std::optional<estimate::Predicate> NarrowByAll(estimate::Predicate rows,
                                                               List* clauses) const;

  // The scan's own clauses, sorted by whether Narrow takes them.
  struct Reading {
    estimate::Predicate rows = estimate::Predicate::EveryRow();
    List* read = NIL;
    List* unread = NIL;
  };
  [[nodiscard]] Reading ReadClauses() const;
  // Sets the cached selectivity of those clauses that the model cannot read and yet knows better
  // than PostgreSQL does. Returns whether there was one.
  [[nodiscard]] bool GuessAt(List* unread) const;

  // The share of today's table that `rows` holds. They were read from `clauses`.
  [[nodiscard]] double Selectivity(const estimate::Predicate& rows, List* clauses) const;
  // PostgreSQL's own.
  [[nodiscard]] double StockSelectivity(List* clauses) const;

 private:
  ModelledScan(PlannerInfo* root, RelOptInfo* rel, std::shared_ptr<const LearnedTable> table);

  PlannerInfo* root_;
  RelOptInfo* rel_;
  std::shared_ptr<const LearnedTable> table_;
  bool all_is_visible_;
};

[[nodiscard]] bool MayBeBehindBarrier(const PlannerInfo* root, const RangeTblEntry& table);

// Whether it reads one table, whole or filtered: no parent, no sample, and not proved empty.
[[nodiscard]] bool IsPlainScan(PlannerInfo* root, RelOptInfo* rel);

// The scans that a query appends, if it joins nothing and has no clause but theirs.
[[nodiscard]] std::optional<std::vector<RelOptInfo*>> ScansOfOneTable(PlannerInfo* root);

}  // namespace ufl::pg
