#include "pg/sql/count/sampled_query.h"

#include <algorithm>
#include <utility>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/catalog/access.h"
#include "pg/query/count/driven_scans.h"
#include "pg/query/count/driver.h"
#include "pg/query/heap_page.h"
#include "pg/query/scan/page_reader.h"

extern "C" {
#include <jit/jit.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

// The first plan only tells which tables are read, and what a page costs.
constexpr double kFirstShare = 1;
// PageReader takes about this part of what the planner expects of the executor and random reads.
constexpr double kPlainCostRatio = 1.0 / 3;
// So many reads are on their way from the disk.
constexpr size_t kReadAhead = 16;

// The two functions below may longjmp.

// False unless the plan is nothing but sampled scans whose filters need no executor.
bool CollectScans(::Plan* plan, List** scans) {
  if (plan->initPlan != NIL) return false;
  if (IsA(plan, SampleScan)) {
    *scans = lappend(*scans, plan);
    return PageReader::CanEvaluate(plan->qual);
  }
  if (IsA(plan, SubqueryScan)) {
    return plan->qual == NIL && CollectScans(As<SubqueryScan>(plan)->subplan, scans);
  }
  return IsA(plan, Append) && !PrunesWhileRunning(As<Append>(plan)) &&
         std::ranges::all_of(Each<::Plan>(As<Append>(plan)->appendplans),
                             [&](::Plan* child) { return CollectScans(child, scans); });
}

void CountOnPages(Oid table, ::Plan scan, std::span<const uint64_t> pages, uint64_t first,
                  bool keep_cached, std::span<double> counts) {
  scan.targetlist = NIL;
  PageReader reader(table, scan);
  if (keep_cached) reader.KeepPagesCached();
  for (size_t i = 0, asked = 0; i < pages.size(); ++i) {
    for (; asked < Min(i + kReadAhead, pages.size()); ++asked)
      reader.Prefetch(pages[asked] - first);
    BlockNumber block = pages[i] - first;
    const BlockNumber then = i + 1 < pages.size() ? pages[i + 1] - first : InvalidBlockNumber;
    counts[i] = static_cast<double>(reader.Read(&block, block + 1, then).size);
  }
  reader.Close();
}

}  // namespace

std::optional<SampledQuery> SampledQuery::Of(const Task& task, const Query* rows) {
  TableSampleClause* sampling = Call([] { return ChosenPages::Clause(); });
  SampledQuery sampled(task, Call([&] { return SampleDriver(rows, sampling); }));
  if (sampled.query_ == nullptr) return std::nullopt;
  const ChosenPages none(sampled.numbers_, {}, kFirstShare);
  const PlanWithState planned = task.PlanCopy(sampled.query_);
  const auto driven = Call([&] { return FindDrivenScans(planned.root, sampling->tsmhandler); });
  if (!driven) return std::nullopt;
  for (int i = 0; i < list_length(driven->tables); ++i) {
    const OpenRelation table(list_nth_oid(driven->tables, i), NoLock);
    sampled.numbers_.Add(RelationGetRelid(table.get()), PageCount(table.get()));
  }
  sampled.most_rows_per_page_ = driven->rows_per_page;
  sampled.first_plan_ = planned.plan;
  if (rows->targetList != NIL ||
      !Call([&] { return CollectScans(planned.plan->planTree, &sampled.scans_); })) {
    sampled.scans_ = NIL;
  }
  return sampled;
}

PlannedStmt* SampledQuery::PlanFor(uint64_t pages) const {
  PlannedStmt*& plan = plans_[pages];
  if (plan != nullptr) return plan;
  const ChosenPages expected(numbers_, {},
                             static_cast<double>(pages) / static_cast<double>(numbers_.size()));
  plan = Plan(query_, task_->statement().text, 0);
  plan->jitFlags = PGJIT_NONE;  // It would be compiled anew for each run.
  return plan;
}

Cost SampledQuery::CostOf(uint64_t pages) const {
  if (!is_plain()) return PlanFor(pages)->planTree->total_cost;
  return kPlainCostRatio * first_plan_->planTree->total_cost * static_cast<double>(pages) /
         static_cast<double>(numbers_.size());
}

void SampledQuery::CountRows(std::span<const uint64_t> pages,
                             FunctionRef<void(uint64_t, double)> add) const {
  if (!is_plain()) {
    uint64_t current = 0;
    double rows = 0;
    ReadRows(pages, [&](uint64_t page, const TupleTableSlot* /*row*/) {
      if (page != current && rows > 0) add(current, std::exchange(rows, 0));
      current = page;
      ++rows;
    });
    if (rows > 0) add(current, rows);
  }
  for (const auto* scan : Each<Scan>(scans_)) {
    const Oid table = rt_fetch(scan->scanrelid, first_plan_->rtable)->relid;
    const PageNumbers::Range range = numbers_.Of(table);
    const std::span<const uint64_t> own = range.Within(pages);
    if (own.empty()) continue;
    const ScratchContext scratch;
    Vector<double> counts(own.size());
    Call([&] { CountOnPages(table, scan->plan, own, range.begin, IsWorthCaching(pages), counts); });
    for (size_t i = 0; i < own.size(); ++i) add(own[i], counts[i]);
  }
}

void SampledQuery::ReadRows(std::span<const uint64_t> pages,
                            FunctionRef<void(uint64_t, const TupleTableSlot*)> receive) const {
  const ChosenPages chosen(numbers_, pages, 0);
  const int place = list_length(query_->targetList) - 2;
  Oid table = InvalidOid;
  uint64_t first = 0;
  Execute(PlanFor(pages.size()), task_->statement().text, nullptr, [&](TupleTableSlot* row) {
    if (row->tts_nvalid < place + 2) Call([&] { slot_getallattrs(row); });
    if (DatumGetObjectId(row->tts_values[place]) != table) {
      table = DatumGetObjectId(row->tts_values[place]);
      first = numbers_.Of(table).begin;
    }
    const auto* address = As<ItemPointerData>(DatumGetPointer(row->tts_values[place + 1]));
    receive(first + ItemPointerGetBlockNumberNoCheck(address), row);
  });
}

}  // namespace ufl::pg
