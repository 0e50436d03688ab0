#include "pg/catalog/recent_rows.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/access.h"

extern "C" {
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostColumns = 100;
constexpr size_t kWidestArray = 512;
constexpr size_t kSpecimenBytes = 32 << 10;
// Enough for a cell for each value of a few columns, which is also the quickest to learn.
constexpr size_t kBudget = 256 << 10;

}  // namespace

std::shared_ptr<const RecentRows> RecentRows::Learn(Oid table, BlockNumber first_page,
                                                    BlockNumber end_page,
                                                    const std::set<AttrNumber>& columns) {
  const ScratchContext scratch;
  const OpenRelation relation(table, NoLock);
  if (!ActiveSnapshotSet() || columns.empty() || columns.size() > kMostColumns) return nullptr;
  // Another extension may have told the planner of pages that don't exist.
  if (end_page > PageCount(relation.get())) return nullptr;
  Bitmapset* numbers = nullptr;
  for (const AttrNumber number : columns)
    numbers = Call([&] { return bms_add_member(numbers, number); });
  const RowSample sample = SampleRows(relation.get(), GetActiveSnapshot(),
                                      {.first_page = first_page,
                                       .end_page = end_page,
                                       .rows = kRows,
                                       .pages = kPages,
                                       .widest_array = kWidestArray,
                                       .specimen_bytes = kSpecimenBytes,
                                       .columns = numbers});
  if (sample.training.rows == 0) return nullptr;
  try {
    return std::make_shared<RecentRows>(sample, end_page - first_page);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::kMemoryLimit) throw;  // The next try may have room.
    return nullptr;                                    // Its values are too wide for the budget.
  }
}

RecentRows::RecentRows(const RowSample& sample, BlockNumber pages)
    : pages_(pages),
      learned_(estimate::Learn(sample.training, {.budget = kBudget, .only_sample = true})),
      model_(learned_.bytes) {
  for (const ColumnSample& column : sample.columns) columns_.push_back(column.type());
}

}  // namespace ufl::pg
