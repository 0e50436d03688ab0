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
  // The same, but nothing either if the planner may not use the model. Such a scan also reads
  // expressions, by trying them on stored values, which gives estimates and no intervals.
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

  // Clauses, sorted by whether Narrow takes them.
  struct Reading {
    estimate::Predicate rows = estimate::Predicate::EveryRow();
    List* read = NIL;
    List* unread = NIL;
  };
  [[nodiscard]] Reading ReadClauses(List* clauses) const;
  [[nodiscard]] Reading ReadClauses() const { return ReadClauses(rel_->baserestrictinfo); }

  // All that the model can say of some clauses.
  struct Estimate {
    // Of today's table, for the clauses that were read or tried on specimens.
    double share = 1;
    List* read = NIL;
    List* tried = NIL;
    List* unread = NIL;
    // Whether one that was not read has got a better cached selectivity.
    bool guessed = false;
  };
  [[nodiscard]] Estimate EstimateOf(List* clauses) const;

  // The share of today's table that passes `clauses`. `rows` were read from them, and any that were
  // not let `tried_share` of those through.
  [[nodiscard]] double Selectivity(const estimate::Predicate& rows, List* clauses,
                                   double tried_share = 1) const;
  // PostgreSQL's own.
  [[nodiscard]] double StockSelectivity(List* clauses) const;

 private:
  ModelledScan(PlannerInfo* root, RelOptInfo* rel, std::shared_ptr<const LearnedTable> table);
  [[nodiscard]] bool MayUse(const RestrictInfo& clause) const;
  [[nodiscard]] std::optional<estimate::Predicate> Read(const RestrictInfo& clause,
                                                        size_t allowance) const;
  // Sets the cached selectivity of a clause that the model cannot read, if it yet knows it better
  // than PostgreSQL does.
  [[nodiscard]] bool GuessAt(RestrictInfo& clause) const;
  // On how many values a clause may be tried.
  [[nodiscard]] size_t Allowance() const;
  [[nodiscard]] std::optional<double> ShareOfRecent(const RecentRows& recent, List* clauses,
                                                    double tried_share) const;

  PlannerInfo* root_;
  RelOptInfo* rel_;
  std::shared_ptr<const LearnedTable> table_;
  bool all_is_visible_;
  bool tries_clauses_ = false;
  mutable std::optional<size_t> allowance_;
};

[[nodiscard]] bool MayBeBehindBarrier(const PlannerInfo* root, const RelOptInfo* table);

// The columns of one relation that some clauses name, be those bare or not.
[[nodiscard]] std::set<AttrNumber> ColumnsOf(List* clauses, Index relation);

// Whether it reads one table, whole or filtered: no parent, no sample, and not proved empty.
[[nodiscard]] bool IsPlainScan(PlannerInfo* root, RelOptInfo* rel);

// The scans that a query appends, if it joins nothing and has no clause but theirs.
[[nodiscard]] std::optional<std::vector<RelOptInfo*>> ScansOfOneTable(PlannerInfo* root);

}  // namespace ufl::pg
