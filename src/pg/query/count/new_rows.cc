// The server's counters lag, count a load that ANALYZE has seen, and reach no standby. So the rows
// are asked who wrote them.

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
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
// About a millisecond's reading.
constexpr size_t kMostPages = 1024;
constexpr size_t kFewestPages = 4;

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

// On `pages` pages, of which `wanted` are read.
double NewRowsOn(Relation table, BlockNumber pages, FunctionRef<BlockNumber(size_t)> block_at,
                 size_t wanted, const Moment& moment) {
  const std::vector<BlockNumber> places = SpreadPages(pages, wanted);
  double rows = 0;
  for (const BlockNumber place : places) {
    HeapPage page(table, block_at(place));
    for (const HeapTupleData& row : page.VisibleRows(GetActiveSnapshot()))
      rows += moment.Precedes(row.t_data) ? 1 : 0;
  }
  return rows > 0 ? rows * pages / static_cast<double>(places.size()) : 0;
}

double NewRowsIn(Relation table, size_t wanted, const Moment& moment) {
  if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) return 0;
  if (!IsHeap(table) || !RelationIsScannable(table)) return kUnknown;
  const BlockNumber pages = PageCount(table);
  const double anywhere = NewRowsOn(table, pages, std::identity(), wanted, moment);
  if (pages <= wanted) return anywhere;
  const std::vector<BlockNumber> unsettled = UnsettledPages(table, pages);
  const auto unsettled_at = [&](size_t place) { return unsettled[place]; };
  const double known_pages = std::max(table->rd_rel->relpages, 1);
  return std::max({anywhere, NewRowsOn(table, unsettled.size(), unsettled_at, wanted, moment),
                   (pages / known_pages - 1) * table->rd_rel->reltuples});
}

}  // namespace

double RowsNewerThan(const HeapTupleData& statistics) {
  const auto& about = *As<FormData_pg_statistic>(GETSTRUCT(&statistics));
  // That of an expression's own statistics object names no table and no writer.
  if (!OidIsValid(about.starelid)) return kUnknown;
  const List* tables = Call([&] {
    if (about.stainherit) return find_all_inheritors(about.starelid, AccessShareLock, nullptr);
    const Oid indexed = IndexGetRelation(about.starelid, true);
    return lappend_oid(NIL, OidIsValid(indexed) ? indexed : about.starelid);
  });
  const Moment analyzed(statistics.t_data);
  const size_t wanted = std::max(kMostPages / list_length(tables), kFewestPages);
  double rows = 0;
  for (int i = 0; i < list_length(tables); ++i) {
    Relation table = Call([&] { return relation_open(list_nth_oid(tables, i), NoLock); });
    rows += NewRowsIn(table, wanted, analyzed);
    Call([&] { relation_close(table, NoLock); });
  }
  return rows;
}

}  // namespace ufl::pg
