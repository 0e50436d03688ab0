#include "pg/query/split/flatten.h"

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/split/padding.h"

extern "C" {
#include <catalog/pg_class.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
}

namespace ufl::pg {
namespace {

// Whether two runs under one snapshot are sure to give the same rows.
bool IsRepeatable(Query* query) {
  return !AnyNode(query, [](Node* node) {
    if (IsA(node, RangeTblEntry)) {
      const auto* entry = As<RangeTblEntry>(node);
      const bool is_unexpanded_view =
          entry->relkind == RELKIND_VIEW && entry->inFromCl && entry->rtekind == RTE_RELATION;
      return entry->rtekind == RTE_CTE || entry->tablesample != nullptr || is_unexpanded_view;
    }
    const auto* nested = As<Query>(node);
    return IsA(node, Query) && (nested->limitCount || nested->limitOffset || nested->hasAggs ||
                                nested->hasWindowFuncs || nested->hasDistinctOn);
  });
}

// A chain of CTEs that each read the last one twice would double with every link.
bool IsSmallToRepeat(const CommonTableExpr& cte) {
  constexpr int kMostCopiedEntries = 64;
  int entries = 0;
  return !AnyNode(cte.ctequery, [&](Node* node) {
    return IsA(node, RangeTblEntry) && (entries += cte.cterefcount - 1) > kMostCopiedEntries;
  });
}

struct CteInliner {
  const CommonTableExpr* cte;
  Index depth = 0;

  static bool Walk(Node* node, CteInliner* self) {
    if (node == nullptr) return false;
    if (IsA(node, RangeTblEntry)) {
      self->Replace(As<RangeTblEntry>(node));
    } else if (IsA(node, Query)) {
      ++self->depth;
      query_tree_walker(As<Query>(node), AsWalker(Walk), self, QTW_EXAMINE_RTES_AFTER);
      --self->depth;
    } else {
      expression_tree_walker(node, AsWalker(Walk), self);
    }
    return false;
  }

  void Replace(RangeTblEntry* entry) const {
    if (entry->rtekind != RTE_CTE || entry->ctelevelsup != depth ||
        strcmp(entry->ctename, cte->ctename) != 0)
      return;
    RangeTblEntry* inlined = makeNode(RangeTblEntry);
    inlined->rtekind = RTE_SUBQUERY;
    inlined->subquery = Copy(As<Query>(cte->ctequery));
    IncrementVarSublevelsUp(As<Node>(inlined->subquery), static_cast<int>(depth), 1);
    inlined->alias = entry->alias;
    inlined->eref = entry->eref;
    inlined->inFromCl = true;
    *entry = *inlined;
  }
};

void InlineCtes(Query* query) {
  List* kept = NIL;
  for (auto* cte : Each<CommonTableExpr>(query->cteList)) {
    if (query->hasRecursive || cte->ctematerialized == CTEMaterializeAlways ||
        contain_volatile_functions(cte->ctequery) ||
        (cte->cterefcount > 1 &&
         !(IsSmallToRepeat(*cte) && IsRepeatable(As<Query>(cte->ctequery))))) {
      kept = lappend(kept, cte);
      continue;
    }
    CHECK_FOR_INTERRUPTS();
    CteInliner inliner{cte};
    query_tree_walker(query, AsWalker(CteInliner::Walk), &inliner, QTW_EXAMINE_RTES_AFTER);
  }
  query->cteList = kept;
}

void ExpandJoinAliases(Query* query) {
  const auto expand = [&](auto*& part) {
    part = reinterpret_cast<std::remove_reference_t<decltype(part)>>(
        WithoutJoinAliases(query, As<Node>(part)));
  };
  expand(query->targetList);
  expand(query->jointree);
  for (auto* entry : Each<RangeTblEntry>(query->rtable)) {
    if (Node** part = LateralPart(entry)) expand(*part);
  }
  for (auto* entry : Each<RangeTblEntry>(query->rtable)) entry->joinaliasvars = NIL;
}

// Where the join tree names this entry. Sets `padded` if an outer join may pad it with NULLs.
Node** FindReference(Node** at, int index, bool* padded) {
  if (IsA(*at, RangeTblRef)) return As<RangeTblRef>(*at)->rtindex == index ? at : nullptr;
  if (IsA(*at, FromExpr)) {
    ListCell* cell = nullptr;
    foreach (cell, As<FromExpr>(*at)->fromlist) {
      if (Node** found = FindReference(reinterpret_cast<Node**>(&lfirst(cell)), index, padded))
        return found;
    }
    return nullptr;
  }
  auto* join = As<JoinExpr>(*at);
  Node** left = FindReference(&join->larg, index, padded);
  Node** found = left != nullptr ? left : FindReference(&join->rarg, index, padded);
  const JoinType preserving = left != nullptr ? JOIN_LEFT : JOIN_RIGHT;
  if (found != nullptr && join->jointype != JOIN_INNER && join->jointype != preserving)
    *padded = true;
  return found;
}

// Padding comes before the expressions that were merged, so each must give NULL for NULLs.
bool SurvivesPadding(Query* query, const Query* subquery) {
  for (auto* target : Each<TargetEntry>(subquery->targetList)) {
    Node* value = As<Node>(target->expr);
    if (!contain_vars_of_level(value, 0) || contain_nonstrict_functions(value)) return false;
  }
  return !AnyNode(query, [](Node* node) { return IsA(node, Var) && As<Var>(node)->varattno == 0; });
}

Query* PullUp(Query* query, int index) {
  RangeTblEntry* entry = rt_fetch(index, query->rtable);
  bool padded = false;
  const auto find = [&] {
    return FindReference(reinterpret_cast<Node**>(&query->jointree), index, &padded);
  };
  if (entry->rtekind != RTE_SUBQUERY || entry->security_barrier || find() == nullptr ||
      WhyNotPlainJoin(entry->subquery) != nullptr ||
      contain_vars_of_level(As<Node>(entry->subquery), 1)) {
    return query;
  }
  Query* subquery = Flatten(Copy(entry->subquery));
  CHECK_FOR_INTERRUPTS();
  if (subquery->cteList != NIL || (padded && !SurvivesPadding(query, subquery))) return query;

  OffsetVarNodes(As<Node>(subquery), list_length(query->rtable), 0);
  IncrementVarSublevelsUp(As<Node>(subquery), -1, 1);
  query = As<Query>(ReplaceColumns(As<Node>(query), index, entry, subquery->targetList));
  *find() = As<Node>(subquery->jointree);
  *rt_fetch(index, query->rtable) = *VacantEntry();
  AppendRangeTable(query, subquery);
  query->hasSubLinks |= subquery->hasSubLinks;
  query->hasRowSecurity |= subquery->hasRowSecurity;
  return query;
}

}  // namespace

const char* WhyNotPlainJoin(const Query* query) {
  if (query->setOperations != nullptr) return "it has a UNION, INTERSECT or EXCEPT";
  if (query->hasAggs || query->groupClause || query->groupingSets || query->havingQual)
    return "it aggregates";
  if (query->hasWindowFuncs) return "it has a window function";
  if (query->hasTargetSRFs) return "it has a set-returning function";
  if (query->distinctClause != NIL) return "it has a DISTINCT";
  if (query->limitCount != nullptr || query->limitOffset != nullptr)
    return "it has a LIMIT or an OFFSET";
  if (query->jointree->fromlist == NIL) return "it has no FROM";
  if (contain_volatile_functions(As<Node>(query->targetList)) ||
      contain_volatile_functions(As<Node>(query->jointree))) {
    return "it has a volatile function";
  }
  return nullptr;
}

Query* Flatten(Query* query) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  query->sortClause = NIL;
  List* outputs = NIL;
  for (auto* target : Each<TargetEntry>(query->targetList)) {
    if (!target->resjunk) outputs = lappend(outputs, target);
  }
  query->targetList = outputs;
  InlineCtes(query);
  ErasePadding(query);
  ExpandJoinAliases(query);
  const int own_entries = list_length(query->rtable);
  for (int index = 1; index <= own_entries; ++index) query = PullUp(query, index);
  return query;
}

int AddSubquery(Query* query, Query* subquery, const char* name) {
  ParseNamespaceItem* item = addRangeTableEntryForSubquery(make_parsestate(nullptr), subquery,
                                                           makeAlias(name, NIL), false, true);
  query->rtable = lappend(query->rtable, item->p_rte);
  return list_length(query->rtable);
}

Query* Wrap(Query* query) {
  Query* outer = makeNode(Query);
  outer->commandType = CMD_SELECT;
  outer->canSetTag = true;
  outer->hasRowSecurity = query->hasRowSecurity;
  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = AddSubquery(outer, query, "source");
  outer->jointree = makeFromExpr(lappend(NIL, reference), nullptr);
  for (auto* target : Each<TargetEntry>(query->targetList)) {
    if (target->resjunk) continue;
    Var* column = makeVarFromTargetEntry(reference->rtindex, target);
    outer->targetList = lappend(outer->targetList, makeTargetEntry(As<Expr>(column), target->resno,
                                                                   target->resname, false));
  }
  return outer;
}

RangeTblEntry* VacantEntry() {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_RESULT;
  entry->eref = makeAlias("vacant", NIL);
  return entry;
}

Node** LateralPart(RangeTblEntry* entry) {
  if (!entry->lateral) return nullptr;
  switch (entry->rtekind) {
    case RTE_SUBQUERY:
      return reinterpret_cast<Node**>(&entry->subquery);
    case RTE_FUNCTION:
      return reinterpret_cast<Node**>(&entry->functions);
    case RTE_TABLEFUNC:
      return reinterpret_cast<Node**>(&entry->tablefunc);
    case RTE_VALUES:
      return reinterpret_cast<Node**>(&entry->values_lists);
    case RTE_RELATION:
      return reinterpret_cast<Node**>(&entry->tablesample);
    default:
      return nullptr;
  }
}

}  // namespace ufl::pg
