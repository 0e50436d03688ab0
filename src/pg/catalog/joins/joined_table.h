#pragma once

// A table's synopsis for joins, as a backend holds it. Everything here throws.

#include <memory>
#include <span>
#include <vector>

#include "core/estimate/joins/synopsis.h"
#include "pg/catalog/joins/summary.h"

#include "pg/query/column_type.h"

namespace ufl::pg {

class JoinedTable {
 public:
  // Null if the table has no marker or no synopsis.
  [[nodiscard]] static std::shared_ptr<const JoinedTable> Load(Relation table);

  JoinedTable(Relation table, JoinSummary summary, std::vector<uint8_t> bytes);

  [[nodiscard]] const JoinSummary& summary() const { return summary_; }
  [[nodiscard]] const estimate::Synopsis& synopsis() const { return synopsis_; }
  // In step with the columns of the synopsis' model. See PresentType.
  [[nodiscard]] std::span<const ColumnType> columns() const { return columns_; }
  // Whether the planner may use it, by the table's option and by ufl_qa.enable.
  [[nodiscard]] bool ServesPlanner() const;
  [[nodiscard]] size_t CachedBytes() const {
    return summary_.StoredBytes() + synopsis_.WorkingBytes();
  }

 private:
  bool planner_;
  JoinSummary summary_;
  std::vector<uint8_t> bytes_;
  estimate::Synopsis synopsis_;
  std::vector<ColumnType> columns_;
};

}  // namespace ufl::pg
