// The server's counters lag, count a load that ANALYZE has seen, and reach no standby. So the rows
// are asked who wrote them. That misses a writer who began before ANALYZE and committed after it,
// so some of their values are looked at too.

#include "pg/query/count/new_rows.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/query/heap_page.h"

extern "C" {
#include <access/htup_details.h>
#include <access/relation.h>
#include <access/transam.h>
#include <access/visibilitymap.h>
#include <catalog/index.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_statistic.h>
#include <storage/lmgr.h>
#include <utils/datum.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
// About a millisecond's reading.
constexpr size_t kMostPages = 1024;
constexpr size_t kFewestPages = 4;
constexpr size_t kValuesPerPage = 4;

class Moment {
 public:
  explicit Moment(HeapTupleHeader row)
      : writer_(HeapTupleHeaderGetRawXmin(row)),
        command_(HeapTupleHeaderGetRawCommandId(row)),
        since_(Call([] { return ReadNextTransactionId(); }) - writer_) {}

  // A frozen row keeps its writer's number. One so old that it looks new only brings a count.
  [[nodiscard]] bool Precedes(HeapTupleHeader row) const {
    const TransactionId later_by = HeapTupleHeaderGetRawXmin(row) - writer_;
    return later_by == 0 ? HeapTupleHeaderGetRawCommandId(row) > command_ : later_by < since_;
  }

 private:
  TransactionId writer_;
  CommandId command_;
  TransactionId since_;
};

// Those written since the last VACUUM. None if they are most of the table.
std::vector<BlockNumber> UnsettledPages(Relation table, BlockNumber pages) {
  BlockNumber settled = 0;
  Call([&] { visibilitymap_count(table, &settled, nullptr); });
  if (settled >= pages || settled < pages / 2) return {};
  std::vector<BlockNumber> blocks(pages - settled);
  blocks.resize(Call([&] {
    size_t found = 0;
    Buffer map = InvalidBuffer;
    for (BlockNumber block = 0; block < pages && found < blocks.size(); ++block) {
      if (!VM_ALL_VISIBLE(table, block, &map)) blocks[found++] = block;
    }
    if (BufferIsValid(map)) ReleaseBuffer(map);
    return found;
  }));
  return blocks;
}

// Reads some pages of each table, and none twice.
class Search {
 public:
  Search(const Moment& moment, const char* column, size_t pages_of_each)
      : moment_(moment), column_(column), wanted_(pages_of_each) {}

  // On `pages` pages, of which some are read.
  double NewRowsOn(Relation table, BlockNumber pages, FunctionRef<BlockNumber(size_t)> block_at) {
    const std::vector<BlockNumber> places = SpreadPages(pages, wanted_);
    const AttrNumber column = Call([&] {
      return column_ != nullptr ? get_attnum(RelationGetRelid(table), column_) : AttrNumber{0};
    });
    double rows = 0;
    for (const BlockNumber place : places) {
      HeapPage page(table, block_at(place));
      const std::vector<HeapTupleData>& visible = page.VisibleRows(GetActiveSnapshot());
      for (const HeapTupleData& row : visible) rows += moment_.Precedes(row.t_data) ? 1 : 0;
      const size_t step = 1 + visible.size() * places.size() / (kValuesPerPage * wanted_);
      for (size_t i = place % step; column > 0 && i < visible.size(); i += step)
        NoteValue(RelationGetDescr(table), visible[i], column);
    }
    return rows > 0 ? rows * pages / static_cast<double>(places.size()) : 0;
  }

  [[nodiscard]] bool SawMoreAlikeThan(size_t most) {
    std::ranges::sort(hashes_);
    for (size_t i = most; i < hashes_.size(); ++i) {
      if (hashes_[i] == hashes_[i - most]) return true;
    }
    return false;
  }

 private:
  void NoteValue(TupleDesc description, HeapTupleData row, AttrNumber column) {
    const auto& type = *TupleDescAttr(description, column - 1);
    bool is_null = false;
    const uint32_t hash = Call([&] {
      const Datum value = heap_getattr(&row, column, description, &is_null);
      return is_null ? 0 : datum_image_hash(value, type.attbyval, type.attlen);
    });
    if (!is_null) hashes_.push_back(hash);
  }

  Moment moment_;
  const char* column_;  // Null for an expression.
  size_t wanted_;
  std::vector<uint32_t> hashes_;
};

// The planner has not locked a partition that it pruned, so the query would not wait for that.
// Null if it is busy or gone. May longjmp.
Relation OpenUnlessBusy(Oid table) {
  return ConditionalLockRelationOid(table, AccessShareLock) ? try_relation_open(table, NoLock)
                                                            : nullptr;
}

}  // namespace

double RowsNewerThan(const HeapTupleData& statistics, size_t most_alike) {
  const auto& about = *As<FormData_pg_statistic>(GETSTRUCT(&statistics));
  // That of an expression's own statistics object names no table and no writer.
  if (!OidIsValid(about.starelid)) return kUnknown;
  const char* column = nullptr;
  const List* tables = Call([&] {
    if (const Oid indexed = IndexGetRelation(about.starelid, true))
      return lappend_oid(NIL, indexed);
    column = get_attname(about.starelid, about.staattnum, false);
    return about.stainherit ? find_all_inheritors(about.starelid, NoLock, nullptr)
                            : lappend_oid(NIL, about.starelid);
  });
  const size_t wanted = std::max(kMostPages / list_length(tables), kFewestPages);
  Search anywhere(Moment(statistics.t_data), column, wanted);
  Search recently = anywhere;
  const auto new_rows_in = [&](Relation table) -> double {
    if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) return 0;
    if (!IsHeap(table) || !RelationIsScannable(table)) return kUnknown;
    const BlockNumber pages = PageCount(table);
    const double found = anywhere.NewRowsOn(table, pages, std::identity());
    if (pages <= wanted) return found;
    const std::vector<BlockNumber> unsettled = UnsettledPages(table, pages);
    const auto unsettled_at = [&](size_t place) { return unsettled[place]; };
    const double known_pages = std::max(table->rd_rel->relpages, 1);
    return std::max({found, recently.NewRowsOn(table, unsettled.size(), unsettled_at),
                     (pages / known_pages - 1) * table->rd_rel->reltuples});
  };
  double rows = 0;
  for (int i = 0; i < list_length(tables); ++i) {
    Relation table = Call([&] { return OpenUnlessBusy(list_nth_oid(tables, i)); });
    if (table == nullptr) return kUnknown;
    rows += new_rows_in(table);
    Call([&] { relation_close(table, NoLock); });
  }
  const bool is_crowded =
      anywhere.SawMoreAlikeThan(most_alike) || recently.SawMoreAlikeThan(most_alike);
  return is_crowded ? kUnknown : rows;
}

}  // namespace ufl::pg
