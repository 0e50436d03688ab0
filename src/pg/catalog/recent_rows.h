#pragma once

// Today's timestamps and a new tenant lie in pages that were added after learning. A backend makes
// a small model of those for itself. Everything here throws.

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "core/estimate/learn.h"
#include "core/estimate/model.h"
#include "pg/query/row_sample.h"

namespace ufl::pg {

class RecentRows {
 public:
  // How many of the pages it reads, and how many rows it keeps. A query waits for this.
  static constexpr size_t kPages = 24;
  static constexpr size_t kRows = 256;

  // Of the rows that the active snapshot sees. Null if there are none, or too many columns.
  [[nodiscard]] static std::shared_ptr<const RecentRows> Learn(Oid table, BlockNumber first_page,
                                                               BlockNumber end_page,
                                                               const std::set<AttrNumber>& columns);

  RecentRows(const RowSample& sample, BlockNumber pages);

  [[nodiscard]] BlockNumber pages() const { return pages_; }
  [[nodiscard]] size_t bytes() const { return learned_.bytes.size() + model_.WorkingBytes(); }
  [[nodiscard]] const estimate::Model& model() const { return model_; }
  [[nodiscard]] std::span<const ColumnType> columns() const { return columns_; }

 private:
  BlockNumber pages_;
  estimate::LearnedModel learned_;
  estimate::Model model_;
  std::vector<ColumnType> columns_;
};

}  // namespace ufl::pg
