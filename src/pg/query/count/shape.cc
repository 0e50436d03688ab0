#include "pg/query/count/shape.h"

#include <optional>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/padding.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

std::optional<double> ValueOf(Node* bound, double if_absent) {
  const auto* value = As<Const>(eval_const_expressions(nullptr, bound));
  if (value == nullptr || (IsA(value, Const) && value->constisnull)) return if_absent;
  if (!IsA(value, Const) || DatumGetInt64(value->constvalue) < 0) return std::nullopt;
  return DatumGetInt64(value->constvalue);
}

// Moves the query's LIMIT and OFFSET into the window, unless only running it could tell them.
bool TakeWindow(Query* query, count::Window& window) {
  const std::optional<double> offset = ValueOf(query->limitOffset, count::Window{}.offset);
  const std::optional<double> limit = ValueOf(query->limitCount, count::Window{}.limit);
  if (!offset || !limit || query->limitOption == LIMIT_OPTION_WITH_TIES) return false;
  window = window.After({*offset, *limit});
  query->limitOffset = query->limitCount = nullptr;
  query->sortClause = NIL;
  return true;
}

// The subquery whose rows are the query's, if it only passes them on.
Query* OnlySubquery(const Query* query) {
  Node* from = As<Node>(query->jointree);
  while (IsA(from, FromExpr) && As<FromExpr>(from)->quals == nullptr &&
         list_length(As<FromExpr>(from)->fromlist) == 1) {
    from = As<Node>(linitial(As<FromExpr>(from)->fromlist));
  }
  if (!IsA(from, RangeTblRef) || query->cteList != NIL) return nullptr;
  const RangeTblEntry* entry = rt_fetch(As<RangeTblRef>(from)->rtindex, query->rtable);
  return entry->rtekind == RTE_SUBQUERY && !entry->security_barrier ? entry->subquery : nullptr;
}

// False if there is an INTERSECT or an EXCEPT.
bool KeepDuplicates(Node* operation) {
  if (!IsA(operation, SetOperationStmt)) return true;
  auto* set = As<SetOperationStmt>(operation);
  set->all = true;
  set->groupClauses = NIL;
  return set->op == SETOP_UNION && KeepDuplicates(set->larg) && KeepDuplicates(set->rarg);
}

// Only where each key gives at most one row, or a sample could miss the one that gives most.
List* KeysOf(const Query* query) {
  if (const auto* set = As<SetOperationStmt>(query->setOperations)) {
    return set->all ? NIL : set->groupClauses;
  }
  if (query->hasTargetSRFs && (query->distinctClause == NIL || query->hasDistinctOn)) return NIL;
  if (query->distinctClause != NIL) return query->distinctClause;
  return query->groupingSets == NIL ? query->groupClause : NIL;
}

// The rows from which the groups are formed, with these outputs; null unless each group counts.
Query* Ungrouped(const Query* groups, List* outputs) {
  Query* rows = Copy(groups);
  if (rows->setOperations != nullptr) {
    return KeepDuplicates(rows->setOperations) ? Wrap(rows) : nullptr;
  }
  if (rows->distinctClause == NIL) {
    rows->groupClause = rows->windowClause = NIL;
    rows->hasAggs = rows->hasWindowFuncs = false;
  }
  rows->distinctClause = NIL;
  rows->hasDistinctOn = false;
  rows->targetList = outputs;
  DissolveGroupEntry(rows);
  return WhyNotPlainJoin(rows) == nullptr ? rows : nullptr;
}

void TakeGroups(Query* query, Shape& shape) {
  shape.keys = KeysOf(query);
  shape.groups = query;
  for (auto* target : Each<TargetEntry>(query->targetList)) {
    target->resjunk = false;
    if (target->resname == nullptr) target->resname = pstrdup("key");
  }
  List* outputs = NIL;
  for (auto* key : Each<SortGroupClause>(shape.keys)) {
    auto* target = query->setOperations != nullptr
                       ? Nth<TargetEntry>(query->targetList, list_length(outputs))
                       : get_sortgroupclause_tle(key, query->targetList);
    shape.key_columns = lappend(shape.key_columns, makeVarFromTargetEntry(1, target));
    outputs = lappend(outputs, makeTargetEntry(Copy(target->expr), list_length(outputs) + 1,
                                               target->resname, false));
  }
  shape.rows = Ungrouped(query, outputs);
}

}  // namespace

Shape ShapeOf(Query* query) {
  Shape shape;
  while (TakeWindow(query, shape.window)) {
    if (KeysOf(query) != NIL) {
      TakeGroups(query, shape);
      break;
    }
    if (query->setOperations != nullptr) query = Wrap(query);
    // No output but a set-returning one changes the number of rows.
    query->targetList = query->windowClause = NIL;
    query->hasWindowFuncs = false;
    if (WhyNotPlainJoin(query) != nullptr) break;
    query = Rejoined(Flatten(query));
    Query* inner = OnlySubquery(query);
    const bool is_union_all = inner != nullptr && inner->setOperations != nullptr &&
                              KeysOf(inner) == NIL && !inner->limitCount && !inner->limitOffset;
    if (inner == nullptr || is_union_all) {
      shape.rows = query;
      break;
    }
    query = inner;
  }
  return shape;
}

bool HasWindow(const Query* query) {
  return AnyNode(const_cast<Query*>(query), [](Node* node) {
    return IsA(node, Query) && (As<Query>(node)->limitCount || As<Query>(node)->limitOffset);
  });
}

}  // namespace ufl::pg
