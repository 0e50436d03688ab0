#include "pg/planner/true_shares.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/qualified_name.h"
#include "pg/catalog/access.h"
#include "pg/query/row_sample.h"
#include "pg/query/statement.h"

extern "C" {
#include <utils/ruleutils.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// Reading a table into memory costs about as much as counting it so many times.
constexpr size_t kQueriesWorthCensus = 24;
constexpr BlockNumber kMostCensusPages = 16'384;
constexpr size_t kCensusBytes = 32 << 20;

// May longjmp.
const char* AsSql(Oid table, List* clauses) {
  auto* filter = As<Node>(Copy(make_ands_explicit(clauses)));
  AnyNode(filter, [](Node* node) {
    if (IsA(node, Var)) {
      As<Var>(node)->varno = 1;
      As<Var>(node)->varnosyn = 0;
    }
    return false;
  });
  return deparse_expression(filter, deparse_context_for(get_rel_name(table), table), false, false);
}

}  // namespace

TrueShares::TrueShares(Oid learned, Oid counted, size_t queries)
    : learned_(learned), from_(counted == learned ? "ONLY " : "") {
  KindOf(counted);
  from_ += QualifiedRelationName(counted);
  rows_ = Count("true");
  if (queries >= kQueriesWorthCensus && rows_ > 0) TakeCensus(counted);
}

void TrueShares::TakeCensus(Oid counted) {
  const OpenRelation table(counted, AccessShareLock);
  const char kind = table.get()->rd_rel->relkind;
  if ((kind != RELKIND_RELATION && kind != RELKIND_MATVIEW) || !IsHeap(table.get()) ||
      !MayReadAll(counted)) {
    return;
  }
  const BlockNumber pages = PageCount(table.get());
  const size_t most =
      estimate::TrainingRowsWanted(kCensusBytes, RelationGetNumberOfAttributes(table.get()));
  if (pages > kMostCensusPages || rows_ > static_cast<double>(most)) return;
  const RowSample sample = SampleRows(table.get(), GetActiveSnapshot(), {0, pages, most, pages});
  if (sample.training.rows != rows_) return;  // It has children.
  census_bytes_ = estimate::Learn(sample.training, {.budget = kCensusBytes, .only_sample = true});
  if (static_cast<double>(census_bytes_.sample_rows) < rows_) return;
  census_ = std::make_unique<estimate::Model>(census_bytes_.bytes);

  const OpenRelation learned(learned_, NoLock);
  for (const ColumnSample& column : sample.columns) {
    ColumnType& type = types_.emplace_back(column.type());
    type.number =
        Call([&] { return get_attnum(learned_, get_attname(counted, type.number, false)); });
    if (type.number <= 0) continue;
    const ColumnType own = ColumnType::Of(*TupleDescAttr(learned.get()->rd_att, type.number - 1));
    if (own.type != type.type || own.collation != type.collation) type.number = InvalidAttrNumber;
  }
}

double TrueShares::Count(const std::string& filter) const {
  const ScratchContext scratch;
  const Statement statement =
      ParseStatement("SELECT pg_catalog.count(*) FROM " + from_ + " WHERE " + filter);
  return static_cast<double>(ExecuteCount(
      Plan(statement.query, statement.text, CURSOR_OPT_PARALLEL_OK), statement.text, nullptr));
}

double TrueShares::Of(PlannerInfo* root, Index relation, List* clauses) const {
  if (census_) {
    if (const auto rows = ClauseReader(root, relation, types_, *census_).ReadAll(clauses)) {
      if (const auto [low, high] = census_->Interval(*rows); low == high) return low;
    }
  }
  return Count(Call([&] { return AsSql(learned_, clauses); })) / rows_;
}

}  // namespace ufl::pg
