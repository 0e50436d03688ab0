#include "pg/query/cofactors/fold_row.h"

#include <algorithm>

#include "core/regress/folds.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/padding.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/pg_inherits.h>
#include <optimizer/optimizer.h>
#include <optimizer/plancat.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <utils/acl.h>
#include <utils/fmgroids.h>
#include <utils/rel.h>
#include <utils/rls.h>
}

namespace ufl::pg {
namespace {

// The functions down to WithPosition() may longjmp.

// The entries of which every row of the join has a row.
Bitmapset* UnpaddedEntries(Node* tree) {
  if (IsA(tree, RangeTblRef)) return bms_make_singleton(As<RangeTblRef>(tree)->rtindex);
  if (IsA(tree, FromExpr)) {
    Bitmapset* entries = nullptr;
    for (Node* item : Each<Node>(As<FromExpr>(tree)->fromlist))
      entries = bms_join(entries, UnpaddedEntries(item));
    return entries;
  }
  const auto* join = As<JoinExpr>(tree);
  return bms_join(join->jointype != JOIN_RIGHT ? UnpaddedEntries(join->larg) : nullptr,
                  join->jointype != JOIN_LEFT ? UnpaddedEntries(join->rarg) : nullptr);
}

double RowsOfTable(const RangeTblEntry* entry) {
  const List* tables = entry->inh ? find_all_inheritors(entry->relid, AccessShareLock, nullptr)
                                  : lappend_oid(NIL, entry->relid);
  double total = 0;
  for (int i = 0; i < list_length(tables); ++i) {
    Relation table = table_open(list_nth_oid(tables, i), NoLock);
    BlockNumber pages = 0;
    double rows = 0;
    double all_visible = 0;
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
      estimate_rel_size(table, nullptr, &pages, &rows, &all_visible);
    table_close(table, NoLock);
    total += std::max(rows, 0.0);
  }
  return total;
}

// Filters play no part, so that the rows of one day choose the same input as those of all days.
double SizeOf(RangeTblEntry* entry) {
  constexpr double kUnknownRows = 1000;
  if (entry->rtekind == RTE_RELATION) return RowsOfTable(entry);
  if (entry->rtekind == RTE_VALUES) return list_length(entry->values_lists);
  if (entry->rtekind != RTE_SUBQUERY) return kUnknownRows;
  double largest = 0;
  for (auto* inner : Each<RangeTblEntry>(entry->subquery->rtable)) {
    if (inner->rtekind != RTE_JOIN) largest = std::max(largest, SizeOf(inner));
  }
  return largest;
}

int ChooseEntry(const Query* query, Node* label) {
  Bitmapset* entries = label != nullptr ? pull_varnos(nullptr, label) : nullptr;
  if (bms_is_empty(entries)) entries = UnpaddedEntries(As<Node>(query->jointree));
  int best = 0;
  double best_size = -1;
  for (const int index : Members(entries)) {
    const double size = SizeOf(rt_fetch(index, query->rtable));
    if (size <= best_size) continue;
    best = index;
    best_size = size;
  }
  return best;
}

// A fold tells a little of the values that chose it, so a column that a view hides must not count.
bool MayRead(const Query* query, const RangeTblEntry* entry, AttrNumber column) {
  if (entry->rtekind != RTE_RELATION) return true;
  if (OidIsValid(CheckedAs(query, entry)) &&
      check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
    return false;
  return pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
         pg_attribute_aclcheck(entry->relid, column, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

// As target entries. Where part of the row is hidden, the outputs that come from it stand in.
List* FindRow(const Query* query, Node* label) {
  const int index = ChooseEntry(query, label);
  RangeTblEntry* entry = rt_fetch(index, query->rtable);
  List* names = NIL;
  List* columns = NIL;
  ExpandEntry(entry, index, false, &names, &columns);
  List* row = NIL;
  for (int c = 0; c < list_length(columns); ++c) {
    Var* column = Nth<Var>(columns, c);
    if (!MayRead(query, entry, column->varattno)) continue;
    char* name = entry->rtekind == RTE_RELATION ? get_attname(entry->relid, column->varattno, false)
                                                : strVal(list_nth(names, c));
    row = lappend(row, makeTargetEntry(As<Expr>(column), 0, name, false));
  }
  if (list_length(row) == list_length(columns)) return row;
  for (auto* output : Each<TargetEntry>(query->targetList)) {
    if (bms_equal(pull_varnos(nullptr, As<Node>(output->expr)), bms_make_singleton(index)))
      row = lappend(row, Copy(output));
  }
  return row;
}

// Makes a query count its rows, and returns the count.
Expr* NumberRows(Query* query) {
  WindowClause* window = makeNode(WindowClause);
  window->frameOptions = FRAMEOPTION_DEFAULTS;
  window->winref = 1;
  query->windowClause = lappend(NIL, window);
  query->hasWindowFuncs = true;
  WindowFunc* number = makeNode(WindowFunc);
  number->winfnoid = F_ROW_NUMBER;
  number->wintype = INT8OID;
  number->winref = window->winref;
  number->location = -1;
  return As<Expr>(number);
}

// Adds an output: the row's place in its table if the caller may read that, or else in the source.
Query* WithPosition(Query* query, Node* label) {
  const int index = ChooseEntry(query, label);
  const RangeTblEntry* entry = rt_fetch(index, query->rtable);
  Expr* position = nullptr;
  if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_FOREIGN_TABLE &&
      MayRead(query, entry, SelfItemPointerAttributeNumber)) {
    position = As<Expr>(makeVar(index, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
  } else {
    query = Wrap(Rejoined(query));
    position = NumberRows(query);
  }
  const auto number = static_cast<AttrNumber>(list_length(query->targetList) + 1);
  query->targetList = lappend(query->targetList,
                              makeTargetEntry(position, number, pstrdup(kFoldByPosition), false));
  return Rejoined(query);
}

bool IsWorthHashing(const TargetEntry* column) {
  const Oid type = Call([&] { return getBaseType(exprType(As<Node>(column->expr))); });
  return NumberKindOf(type) || IsCategoricalByDefault(type);
}

}  // namespace

Query* WithFoldRow(const Query* query, CofactorOptions& options) {
  std::vector<std::string> names;
  for (const SourceColumn& column : ColumnsOf(query)) names.push_back(column.name);
  Query* flat = Call(
      [&] { return WhyNotPlainJoin(query) == nullptr ? Flatten(Copy(query)) : Wrap(Copy(query)); });
  Node* label = nullptr;
  if (const auto& name = options.features.label)
    label = As<Node>(Nth<TargetEntry>(flat->targetList, FindColumn(names, *name, "label"))->expr);
  if (options.folds_by_position) {
    options.fold_row = {kFoldByPosition};
    return Call([&] { return WithPosition(flat, label); });
  }

  std::vector<TargetEntry*> row;
  std::ranges::copy_if(Each<TargetEntry>(Call([&] { return FindRow(flat, label); })),
                       std::back_inserter(row), IsWorthHashing);
  if (row.empty()) {
    throw Error(ErrorKind::kInvalidParameter, "the source has no column to choose folds by", "",
                "Name one in fold_by.");
  }
  // Matrices match their columns by name, in any order.
  std::ranges::stable_sort(row, {}, [](auto* column) { return std::string_view(column->resname); });
  row.resize(std::min<size_t>(row.size(), MaxTupleAttributeNumber - names.size()));
  for (TargetEntry* column : row) {
    options.fold_row.emplace_back(column->resname);
    column->resno = static_cast<AttrNumber>(list_length(flat->targetList) + 1);
    flat->targetList = Call([&] { return lappend(flat->targetList, column); });
  }
  return Call([&] { return Rejoined(flat); });
}

}  // namespace ufl::pg
