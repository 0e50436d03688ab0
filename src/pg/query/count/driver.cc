#include "pg/query/count/driver.h"

#include "pg/backend/lists.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/padding.h"

extern "C" {
#include <access/htup_details.h>
#include <access/sysattr.h>
#include <access/table.h>
#include <catalog/pg_inherits.h>
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <storage/bufmgr.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// Partitions are not locked here, since the planner may yet prune them.
double PagesOfTable(const RangeTblEntry& entry) {
  double pages = 0;
  const List* family = entry.inh ? find_all_inheritors(entry.relid, NoLock, nullptr) : NIL;
  for (int i = 1; i < list_length(family); ++i) {
    HeapTuple child = SearchSysCache1(RELOID, ObjectIdGetDatum(list_nth_oid(family, i)));
    if (!HeapTupleIsValid(child)) continue;
    pages += Max(As<FormData_pg_class>(GETSTRUCT(child))->relpages, 0);
    ReleaseSysCache(child);
  }
  if (!RELKIND_HAS_TABLE_AM(entry.relkind)) return pages;
  Relation table = table_open(entry.relid, NoLock);
  pages += RelationGetNumberOfBlocks(table);
  table_close(table, NoLock);
  return pages;
}

double PagesOf(const RangeTblEntry& entry) {
  if (entry.rtekind == RTE_RELATION) return PagesOfTable(entry);
  double pages = 0;
  AnyNode(entry.subquery, [&](Node* node) {
    const auto* nested = As<RangeTblEntry>(node);
    if (IsA(node, RangeTblEntry) && nested->rtekind == RTE_RELATION) pages += PagesOfTable(*nested);
    return false;
  });
  return pages;
}

// The tables and subqueries that no outer join pads.
List* Candidates(const Query* query, Node* from) {
  if (IsA(from, RangeTblRef)) {
    const RangeTblEntry* entry = rt_fetch(As<RangeTblRef>(from)->rtindex, query->rtable);
    const bool fits = entry->rtekind == RTE_SUBQUERY
                          ? !entry->lateral
                          : entry->rtekind == RTE_RELATION && entry->tablesample == nullptr;
    return fits ? list_make1(from) : NIL;
  }
  List* found = NIL;
  if (IsA(from, FromExpr)) {
    for (Node* item : Each<Node>(As<FromExpr>(from)->fromlist)) {
      found = list_concat(found, Candidates(query, item));
    }
    return found;
  }
  const auto* join = As<JoinExpr>(from);
  if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT) {
    found = Candidates(query, join->larg);
  }
  if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT) {
    found = list_concat(found, Candidates(query, join->rarg));
  }
  return found;
}

// 0 if there is none.
int LargestCandidate(const Query* query) {
  List* candidates = Candidates(query, As<Node>(query->jointree));
  int largest = 0;
  double most = -1;
  for (const auto* candidate : Each<RangeTblRef>(candidates)) {
    const double pages =
        list_length(candidates) > 1 ? PagesOf(*rt_fetch(candidate->rtindex, query->rtable)) : 0;
    if (pages > most) largest = candidate->rtindex;
    most = Max(most, pages);
  }
  return largest;
}

void AddOutput(Query* query, int entry, int column, Oid type) {
  Var* value = makeVar(entry, static_cast<AttrNumber>(column), type, -1, InvalidOid, 0);
  const auto position = static_cast<AttrNumber>(list_length(query->targetList) + 1);
  query->targetList = lappend(query->targetList,
                              makeTargetEntry(As<Expr>(value), position, pstrdup("place"), false));
}

// Passes on the last two columns of a subquery.
void AddPlaceOf(Query* query, int entry) {
  const int columns = list_length(rt_fetch(entry, query->rtable)->eref->colnames);
  AddOutput(query, entry, columns - 1, OIDOID);
  AddOutput(query, entry, columns, TIDOID);
}

Query* Mark(Query* query, TableSampleClause* sampling);

bool MarkSubquery(RangeTblEntry* entry, TableSampleClause* sampling) {
  const int columns = count_nonjunk_tlist_entries(entry->subquery->targetList);
  entry->subquery = Mark(entry->subquery, sampling);
  entry->eref = Copy(entry->eref);
  entry->eref->colnames = list_truncate(entry->eref->colnames, columns);
  while (list_length(entry->eref->colnames) < columns + 2) {
    entry->eref->colnames = lappend(entry->eref->colnames, makeString(pstrdup("place")));
  }
  return entry->subquery != nullptr;
}

bool MarkBranches(Query* query, Node* operation, TableSampleClause* sampling) {
  if (IsA(operation, RangeTblRef)) {
    return MarkSubquery(rt_fetch(As<RangeTblRef>(operation)->rtindex, query->rtable), sampling);
  }
  auto* set = As<SetOperationStmt>(operation);
  for (const Oid type : {OIDOID, TIDOID}) {
    set->colTypes = lappend_oid(set->colTypes, type);
    set->colTypmods = lappend_int(set->colTypmods, -1);
    set->colCollations = lappend_oid(set->colCollations, InvalidOid);
  }
  return set->op == SETOP_UNION && set->all && MarkBranches(query, set->larg, sampling) &&
         MarkBranches(query, set->rarg, sampling);
}

Query* MarkUnion(Query* query, TableSampleClause* sampling) {
  if (query->limitCount != nullptr || query->limitOffset != nullptr ||
      !MarkBranches(query, query->setOperations, sampling)) {
    return nullptr;
  }
  Node* first = query->setOperations;
  while (IsA(first, SetOperationStmt)) first = As<SetOperationStmt>(first)->larg;
  query->sortClause = NIL;
  AddPlaceOf(query, As<RangeTblRef>(first)->rtindex);
  return query;
}

// More columns would change the value of a subquery's whole row.
bool UsesWholeRowOf(Query* query, int entry) {
  return AnyNode(query, [&](Node* node) {
    return IsA(node, Var) && As<Var>(node)->varattno == 0 && As<Var>(node)->varno == entry;
  });
}

Query* Mark(Query* query, TableSampleClause* sampling) {
  check_stack_depth();
  if (query->setOperations != nullptr) return MarkUnion(query, sampling);
  if (WhyNotPlainJoin(query) != nullptr) return nullptr;
  query = Rejoined(Flatten(query));
  const int driver = LargestCandidate(query);
  if (driver == 0) return nullptr;
  RangeTblEntry* entry = rt_fetch(driver, query->rtable);
  if (entry->rtekind == RTE_SUBQUERY) {
    if (UsesWholeRowOf(query, driver) || !MarkSubquery(entry, sampling)) return nullptr;
    AddPlaceOf(query, driver);
    return query;
  }
  entry->tablesample = sampling;
  AddOutput(query, driver, TableOidAttributeNumber, OIDOID);
  AddOutput(query, driver, SelfItemPointerAttributeNumber, TIDOID);
  return query;
}

}  // namespace

Query* SampleDriver(const Query* query, TableSampleClause* sampling) {
  return Mark(Copy(query), sampling);
}

}  // namespace ufl::pg
