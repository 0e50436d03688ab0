#include "pg/query/count/chosen_pages.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/tsmapi.h>
#include <catalog/namespace.h>
#include <catalog/pg_proc.h>
#include <optimizer/optimizer.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// A function in a sampled query may count in its turn.
const ChosenPages* innermost = nullptr;

// The functions below may longjmp.

const ChosenPages& Chosen() {
  if (innermost == nullptr) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("the sampling method chosen_pages serves only approx_count"));
  }
  return *innermost;
}

struct Cursor {
  std::span<const uint64_t> pages;
  uint64_t first_page;
  OffsetNumber offset;
};

void EstimateSize(PlannerInfo* /*root*/, RelOptInfo* rel, List* /*arguments*/, BlockNumber* pages,
                  double* rows) {
  *pages = static_cast<BlockNumber>(std::ceil(rel->pages * Chosen().share));
  *rows = clamp_row_est(rel->tuples * Chosen().share);
}

void Begin(SampleScanState* scan, Datum* /*arguments*/, int /*count*/, uint32 /*seed*/) {
  const PageNumbers::Range range =
      Chosen().numbers.Of(RelationGetRelid(scan->ss.ss_currentRelation));
  scan->use_bulkread = !IsWorthCaching(Chosen().pages);
  if (scan->tsm_state == nullptr) {
    scan->tsm_state = MemoryContextAlloc(scan->ss.ps.state->es_query_cxt, sizeof(Cursor));
  }
  *As<Cursor>(scan->tsm_state) = {range.Within(Chosen().pages), range.begin, InvalidOffsetNumber};
}

BlockNumber NextBlock(SampleScanState* scan, BlockNumber blocks) {
  Cursor& cursor = *As<Cursor>(scan->tsm_state);
  if (cursor.pages.empty()) return InvalidBlockNumber;
  const uint64_t block = cursor.pages.front() - cursor.first_page;
  cursor.pages = cursor.pages.subspan(1);
  cursor.offset = InvalidOffsetNumber;
  return block < blocks ? block : InvalidBlockNumber;
}

OffsetNumber NextRow(SampleScanState* scan, BlockNumber /*block*/, OffsetNumber last) {
  Cursor& cursor = *As<Cursor>(scan->tsm_state);
  return cursor.offset < last ? ++cursor.offset : InvalidOffsetNumber;
}

}  // namespace

std::span<const uint64_t> PageNumbers::Range::Within(std::span<const uint64_t> pages) const {
  return {std::ranges::lower_bound(pages, begin), std::ranges::lower_bound(pages, end)};
}

void PageNumbers::Add(Oid table, BlockNumber pages) {
  if (ranges_.try_emplace(table, Range{size_, size_ + pages}).second) size_ += pages;
}

PageNumbers::Range PageNumbers::Of(Oid table) const {
  const auto found = ranges_.find(table);
  return found != ranges_.end() ? found->second : Range{};
}

ChosenPages::ChosenPages(const PageNumbers& numbers, std::span<const uint64_t> pages, double share)
    : numbers(numbers), pages(pages), share(share), outer(std::exchange(innermost, this)) {}

ChosenPages::~ChosenPages() { innermost = outer; }

TableSampleClause* ChosenPages::Clause() {
  const Oid argument = INTERNALOID;
  TableSampleClause* clause = makeNode(TableSampleClause);
  clause->tsmhandler = GetSysCacheOid3(
      PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("chosen_pages"),
      PointerGetDatum(buildoidvector(&argument, 1)), get_namespace_oid("ufl_qa", false));
  return clause;
}

UFL_SQL_FUNCTION(ufl_qa_chosen_pages) {
  TsmRoutine* method = Call([] { return makeNode(TsmRoutine); });
  method->repeatable_across_scans = true;
  method->SampleScanGetSampleSize = EstimateSize;
  method->BeginSampleScan = Begin;
  method->NextSampleBlock = NextBlock;
  method->NextSampleTuple = NextRow;
  return PointerGetDatum(method);
}

}  // namespace ufl::pg
