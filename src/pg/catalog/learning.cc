#include "pg/catalog/learning.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include "core/estimate/member.h"
#include "pg/catalog/description.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/joins/refresh.h"
#include "pg/catalog/joins/summary.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/model_bytes.h"
#include "pg/catalog/options.h"
#include "pg/catalog/tuning.h"

#include "pg/backend/attempt.h"
#include "pg/backend/progress.h"
#include "pg/query/row_sample.h"
#include "pg/query/shards/foreign_sample.h"

extern "C" {
#include <access/xact.h>
#include <catalog/partition.h>
#include <catalog/pg_inherits.h>
#include <storage/lmgr.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

// As many as ANALYZE reads by default, unless that would crowd the rows on them.
constexpr size_t kPagesToRead = 30'000;
constexpr size_t kMostRowsPerPage = 8;
constexpr size_t kBudgetsForAllPartitions = 16;
constexpr size_t kBudgetPerProbeByte = 16;
constexpr size_t kBudgetPerFact = 16 * sizeof(stored::FactShare);
// For the description's note, names and figures.
constexpr size_t kDescriptionSlack = 512;

// The partitions that hold the rows of the table to which this one belongs, itself among them.
std::vector<Oid> SiblingsOf(Relation table) {
  std::vector<Oid> leaves;
  List* ancestors = Call([&] { return get_partition_ancestors(RelationGetRelid(table)); });
  if (!table->rd_rel->relispartition || ancestors == NIL) return leaves;
  List* tree = Call([&] { return find_all_inheritors(llast_oid(ancestors), NoLock, nullptr); });
  for (int i = 0; i < list_length(tree); ++i) {
    const Oid member = list_nth_oid(tree, i);
    if (Call([&] { return get_rel_relkind(member); }) != RELKIND_PARTITIONED_TABLE)
      leaves.push_back(member);
  }
  return leaves;
}

// A partition's part of the budget halves each time that their number doubles, so the others
// seldom have to shrink.
estimate::LearnOptions OptionsOf(Relation table, size_t siblings) {
  estimate::LearnOptions options = ParseOptions(ReadMarker(table).value_or(""));
  options.budget = options.budget * kBudgetsForAllPartitions /
                   std::bit_ceil(std::max(siblings, kBudgetsForAllPartitions));
  return options;
}

void Store(Relation table, flatbuffers::FlatBufferBuilder& out,
           flatbuffers::Offset<stored::Description> description, std::span<const uint8_t> model) {
  stored::FinishDescriptionBuffer(out, description);
  const int64_t generation = GetCurrentTimestamp();
  ReplaceSection(RelationGetRelid(table), Section::kModel, generation, model);
  ReplaceSection(RelationGetRelid(table), Section::kDescription, generation,
                 {out.GetBufferPointer(), out.GetSize()});
}

void StoreNoModel(Relation table, const char* failure = nullptr) {
  flatbuffers::FlatBufferBuilder out;
  Store(table, out,
        stored::CreateDescriptionDirect(out, GetCurrentTimestamp(), failure, failure != nullptr),
        {});
}

std::vector<stored::FactShare> FactsToKeep(const estimate::FactCounter& counter, size_t budget,
                                           double table_rows) {
  std::vector<stored::FactShare> kept;
  for (const auto [hash, share] : counter.Frequent(budget / kBudgetPerFact, table_rows))
    kept.emplace_back(hash, share);
  return kept;
}

void LearnUnder(Snapshot snapshot, Relation table, const Outset& outset) {
  estimate::LearnOptions options = OptionsOf(table, SiblingsOf(table).size());
  const BlockNumber pages = PageCount(table);
  const size_t rows =
      estimate::TrainingRowsWanted(options.budget, RelationGetNumberOfAttributes(table));
  estimate::FactCounter counter;
  const SampleDesign design{.first_page = 0,
                            .end_page = pages,
                            .rows = rows,
                            .pages = std::max(kPagesToRead, rows / kMostRowsPerPage),
                            .specimen_bytes = 2 * options.budget,
                            .reports_progress = true,
                            .facts = &counter};
  const RowSample sample =
      IsForeign(table) ? SampleForeignRows(table, design) : SampleRows(table, snapshot, design);
  if (sample.training.rows == 0) return StoreNoModel(table);

  flatbuffers::FlatBufferBuilder out;
  const auto baseline =
      RecordBaseline(out, table, pages, outset, snapshot, options.budget / kBudgetPerProbeByte);
  const auto attributes = out.CreateVectorOfStructs(AttributesOf(sample));
  const auto facts =
      out.CreateVectorOfStructs(FactsToKeep(counter, options.budget, sample.training.table_rows));
  const size_t tuned =
      std::max(RoomForWorkloads(options.budget), WorkloadBytes(RelationGetRelid(table)));
  const size_t joins = RoomForJoins(RelationGetRelid(table), options.budget);
  options.budget -=
      std::min<size_t>(options.budget, out.GetSize() + kDescriptionSlack + tuned + joins +
                                           RoomForBulk(options.budget, sample.columns.size()));
  const estimate::LearnedModel learned = estimate::Learn(sample.training, options);

  const auto members = out.CreateVectorOfStrings(
      std::vector<std::string>(estimate::kMemberNames.begin(), estimate::kMemberNames.end()));
  const ArrangedModel arranged = ArrangeForStore(learned.bytes);
  const auto bulk = out.CreateVectorOfStructs(arranged.bulk);
  flatbuffers::Offset<flatbuffers::String> note;
  if (learned.cut_short) {
    note =
        out.CreateString("the budget allows " + std::to_string(learned.sample_rows) +
                         " sampled rows, " + std::to_string(learned.clusters) +
                         " clusters and a min_support of " + std::to_string(learned.min_support));
  }
  Store(table, out,
        stored::CreateDescription(out, GetCurrentTimestamp(), note, false, learned.bytes.size(),
                                  sample.training.table_rows, sample.table_rows_error, members,
                                  attributes, baseline, facts, bulk),
        arranged.bytes);
}

// Learns again those of a new partition's siblings that now exceed their part of the budget.
void ShrinkSiblings(Relation partition) {
  const std::vector<Oid> siblings = SiblingsOf(partition);
  if (siblings.size() <= kBudgetsForAllPartitions) return;
  const size_t part = OptionsOf(partition, siblings.size()).budget;
  // Thousands of partitions may be new at once. Until another comes, those that fit go on fitting.
  static std::pair<size_t, std::vector<Oid>> known_to_fit;
  if (known_to_fit == std::pair(part, siblings)) return;
  bool all_fit = true;
  for (const Oid sibling : siblings) {
    const std::optional<Description> description = Description::Read(sibling);
    if (!description || description->StoredBytes() <= part) continue;
    all_fit = false;
    // One that is busy shrinks at its own next ANALYZE.
    if (!Call([&] { return ConditionalLockRelationOid(sibling, ShareUpdateExclusiveLock); }))
      continue;
    const OpenRelation table(sibling, NoLock);
    if (table && ReadMarker(table.get()) == ReadMarker(partition)) {
      LearnTableOrNoteFailure(table.get());
    }
  }
  if (all_fit) known_to_fit = {part, siblings};
}

}  // namespace

std::vector<stored::Attribute> AttributesOf(const RowSample& sample) {
  std::vector<stored::Attribute> attributes;
  for (const ColumnSample& column : sample.columns) {
    const ColumnType& type = column.type();
    attributes.emplace_back(type.type, type.collation, type.number, type.ordered);
  }
  return attributes;
}

size_t BudgetOf(Relation table) { return OptionsOf(table, SiblingsOf(table).size()).budget; }

void LearnTable(Relation table) {
  if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE) return;
  if (!IsHeap(table) && !IsForeign(table))
    throw Error(ErrorKind::kNotSupported, "only heap tables can be learned");
  const ScratchContext scratch;
  const MemoryLimit limit(MemoryLimitBytes());
  const Progress progress;
  RunAs(table->rd_rel->relowner, [&] {
    const Outset outset = ReadOutset(table);
    UnderLatestSnapshot([&] { LearnUnder(GetActiveSnapshot(), table, outset); });
  });
#ifdef __GLIBC__
  malloc_trim(0);  // Or a pooled connection would keep tens of megabytes for good.
#endif
}

void LearnTableOrNoteFailure(Relation table) {
  // No subtransaction can begin while ANALYZE's own changes to the catalogs are still pending.
  Call([] { CommandCounterIncrement(); });
  const std::optional<std::string> failure = FailureOf([&] { LearnTable(table); });
  if (!failure) return;
  StoreNoModel(table, failure->c_str());
  Report(WARNING, "could not learn " + Quoted(RelationGetRelationName(table)) + ": " + *failure,
         "The planner keeps its own estimates for this table.");
}

void Relearn(Relation table) {
  const std::optional<Description> before = Description::Read(RelationGetRelid(table));
  const std::vector<Oid> refreshed = RefreshJoinsIfChanged(table);
  LearnTableOrNoteFailure(table);
  ShrinkToBudgets(refreshed);
  if (!before || !before->has_model()) ShrinkSiblings(table);
}

}  // namespace ufl::pg
