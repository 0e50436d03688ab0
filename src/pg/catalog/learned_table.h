#pragma once

// Models as a backend holds them. Everything here throws.

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/estimate/model.h"
#include "core/estimate/workloads.h"
#include "pg/catalog/model_bytes.h"

#include "pg/catalog/recent_rows.h"

namespace ufl::pg {

// Of a column as it was learned. One that was dropped or changed since has no number.
[[nodiscard]] ColumnType PresentType(Relation table, const stored::Attribute& learned);

// By their numbers. Nothing stands for all.
using WantedColumns = std::optional<std::set<AttrNumber>>;

class LearnedTable {
 public:
  // Null if the table has no marker or no model, or holds other rows than were learned.
  [[nodiscard]] static std::shared_ptr<const LearnedTable> Load(Relation table,
                                                                const WantedColumns& wanted);

  LearnedTable(Relation table, Description description, ModelBytes model_bytes);

  // Reads what these columns need. False if the model has been replaced meanwhile.
  [[nodiscard]] bool Cover(const WantedColumns& wanted) const;

  // Whether the planner may use it, by the table's option and by ufl_qa.enable.
  [[nodiscard]] bool ServesPlanner() const;
  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const estimate::Model& model() const { return model_; }
  // In step with the model's columns. One that is not covered yet, or was dropped or changed since,
  // has no number.
  [[nodiscard]] std::span<const ColumnType> columns() const { return columns_; }

  // What tuning has fitted for ufl_qa.workload, if anything.
  [[nodiscard]] const estimate::Workload* workload() const;
  // The model's answer under those weights.
  [[nodiscard]] estimate::Stacked Stack(const estimate::Predicate& rows) const;

  // The share of the rows that had a fact, or if it is rare, another of its topic. Nothing if none
  // was seen.
  [[nodiscard]] std::optional<double> ShareOf(estimate::Fact fact) const;

  // Some columns of the pages added since learning, now that there are `pages`; null while those
  // are few. They are read again for another column, and whenever they have grown by a step.
  [[nodiscard]] std::shared_ptr<const RecentRows> Recent(BlockNumber pages,
                                                         const std::set<AttrNumber>& columns) const;

  // About the memory that it holds now.
  [[nodiscard]] size_t Bytes() const;

 private:
  Oid table_;
  bool rewritten_;
  bool planner_ = true;
  Description description_;
  mutable ModelBytes model_bytes_;
  estimate::Model model_;
  mutable std::vector<ColumnType> columns_;
  mutable WantedColumns covered_ = std::set<AttrNumber>();
  estimate::Workloads workloads_;
  mutable const estimate::Workload* weighted_ = nullptr;
  mutable estimate::Weights weights_;
  mutable std::shared_ptr<const RecentRows> recent_;
  mutable BlockNumber recent_pages_ = 0;
  mutable std::set<AttrNumber> recent_columns_;
};

}  // namespace ufl::pg
