#include "pg/query/split/join_parts.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/equality.h"
#include "pg/query/split/flatten.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/prep.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
}

namespace ufl::pg {
namespace {

List* AppendConjuncts(List* conjuncts, Node* condition) {
  if (condition == nullptr) return conjuncts;
  if (!is_andclause(condition)) return lappend(conjuncts, condition);
  for (Node* part : Each<Node>(As<BoolExpr>(condition)->args))
    conjuncts = AppendConjuncts(conjuncts, part);
  return conjuncts;
}

Item* AddItem(JoinParts* parts, Node* node, JoinKind kind = JoinKind::kInner) {
  Item* item = New(Item{node, EntriesInJoinTree(node, true), kind});
  parts->items = lappend(parts->items, item);
  return item;
}

void Gather(Node* node, JoinParts* parts) {
  check_stack_depth();
  if (IsA(node, FromExpr)) {
    for (Node* child : Each<Node>(As<FromExpr>(node)->fromlist)) Gather(child, parts);
    parts->conditions = AppendConjuncts(parts->conditions, As<FromExpr>(node)->quals);
    return;
  }
  const auto* join = As<JoinExpr>(node);
  if (!IsA(node, JoinExpr) || join->jointype == JOIN_FULL) {
    AddItem(parts, node);
  } else if (join->jointype == JOIN_INNER) {
    Gather(join->larg, parts);
    Gather(join->rarg, parts);
    parts->conditions = AppendConjuncts(parts->conditions, join->quals);
  } else {
    const bool left = join->jointype == JOIN_LEFT;
    Gather(left ? join->larg : join->rarg, parts);
    Item* padded = AddItem(parts, left ? join->rarg : join->larg, JoinKind::kLeft);
    padded->on = AppendConjuncts(NIL, join->quals);
    padded->join_entry = join->rtindex;
  }
}

// A subquery that doesn't refer to the query around it, and equalities between the two in which
// its side is the number of its output.
struct KeyTest {
  Query* subquery = nullptr;
  List* equalities = NIL;
};

Node* OutputReference(const TargetEntry* output) {
  Param* reference = makeNode(Param);
  reference->paramkind = PARAM_SUBLINK;
  reference->paramid = output->resno;
  return As<Node>(reference);
}

bool IsPositiveConstant(Node* limit) {
  const auto* constant = As<Const>(eval_const_expressions(nullptr, limit));
  return IsA(constant, Const) && !constant->constisnull && DatumGetInt64(constant->constvalue) > 0;
}

char* NameOfKey(const Query* subquery, Node* key) {
  const auto* column = As<Var>(strip_implicit_coercions(key));
  if (!IsA(column, Var) || column->varattno == 0) return pstrdup("key");
  return get_rte_attribute_name(rt_fetch(column->varno, subquery->rtable), column->varattno);
}

// Makes the inner side of a condition that refers outwards an output of the subquery.
bool MoveOutwards(Node* condition, KeyTest& test) {
  if (!EqualityOf(condition) || HasSubquery(condition)) return false;
  List* sides = As<OpExpr>(condition)->args;
  const int inner = contain_vars_of_level(Nth<Node>(sides, 0), 1) ? 1 : 0;
  Node* inner_side = Nth<Node>(sides, inner);
  if (contain_vars_of_level(inner_side, 1) || contain_vars_of_level(Nth<Node>(sides, 1 - inner), 0))
    return false;
  const auto number = static_cast<AttrNumber>(list_length(test.subquery->targetList) + 1);
  TargetEntry* output =
      makeTargetEntry(As<Expr>(inner_side), number, NameOfKey(test.subquery, inner_side), false);
  test.subquery->targetList = lappend(test.subquery->targetList, output);
  lfirst(list_nth_cell(sides, inner)) = OutputReference(output);
  IncrementVarSublevelsUp(condition, -1, 1);
  test.equalities = lappend(test.equalities, condition);
  return true;
}

KeyTest ReadExists(Query* subquery) {
  if (subquery->limitCount != nullptr && IsPositiveConstant(subquery->limitCount))
    subquery->limitCount = nullptr;
  if (WhyNotPlainJoin(subquery) != nullptr) return {};
  KeyTest test{subquery};
  subquery->targetList = subquery->sortClause = NIL;
  List* staying = NIL;
  for (Node* condition : Each<Node>(AppendConjuncts(NIL, subquery->jointree->quals))) {
    if (!contain_vars_of_level(condition, 1)) {
      staying = lappend(staying, condition);
    } else if (!MoveOutwards(condition, test)) {
      return {};
    }
  }
  subquery->jointree->quals = As<Node>(make_ands_explicit(staying));
  return test;
}

KeyTest ReadIn(SubLink* link) {
  KeyTest test{As<Query>(link->subselect), AppendConjuncts(NIL, link->testexpr)};
  for (Node* condition : Each<Node>(test.equalities)) {
    if (!EqualityOf(condition) || HasSubquery(condition)) return {};
  }
  return test;
}

struct OutputBinder {
  const Query* subquery;
  int entry;

  static Node* Mutate(Node* node, OutputBinder* self) {
    if (node == nullptr) return nullptr;
    if (!IsA(node, Param) || As<Param>(node)->paramkind != PARAM_SUBLINK) {
      return expression_tree_mutator(node, AsWalker(Mutate), self);
    }
    TargetEntry* output = get_tle_by_resno(self->subquery->targetList,
                                           static_cast<AttrNumber>(As<Param>(node)->paramid));
    return As<Node>(makeVarFromTargetEntry(self->entry, output));
  }
};

const char* NameOfFirstTable(const Query* query) {
  const int first = bms_next_member(EntriesInJoinTree(As<Node>(query->jointree), false), -1);
  return first < 0 ? "subquery" : rt_fetch(first, query->rtable)->eref->aliasname;
}

bool AttachAsFilter(Node* condition, JoinParts* parts) {
  const bool negated = is_notclause(condition);
  auto* link = As<SubLink>(negated ? As<Node>(get_notclausearg(condition)) : condition);
  if (!IsA(link, SubLink) || bms_num_members(parts->ItemsOf(link)) != 1) return false;
  KeyTest test;
  if (link->subLinkType == EXISTS_SUBLINK) test = ReadExists(Copy(As<Query>(link->subselect)));
  // NOT IN is no anti join: one NULL empties it.
  if (link->subLinkType == ANY_SUBLINK && !negated) test = ReadIn(Copy(link));
  if (test.subquery == nullptr || contain_vars_of_level(As<Node>(test.subquery), 1)) return false;

  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = AddSubquery(parts->query, test.subquery, NameOfFirstTable(test.subquery));
  OutputBinder binder{test.subquery, reference->rtindex};
  Item* item = AddItem(parts, As<Node>(reference), negated ? JoinKind::kAnti : JoinKind::kSemi);
  item->on = As<List>(OutputBinder::Mutate(As<Node>(test.equalities), &binder));
  return true;
}

bool HasJoin(void* query) {
  return AnyNode(query, [](Node* node) {
    return IsA(node, JoinExpr) ||
           (IsA(node, FromExpr) && list_length(As<FromExpr>(node)->fromlist) > 1);
  });
}

Bitmapset* ItemsWithEntries(const List* items, const Bitmapset* entries) {
  Bitmapset* found = nullptr;
  for (int i = 0; i < list_length(items); ++i) {
    if (bms_overlap(Nth<Item>(items, i)->entries, entries)) found = bms_add_member(found, i);
  }
  return found;
}

}  // namespace

Bitmapset* JoinParts::ItemsOf(void* expression) const {
  return ItemsWithEntries(items, pull_varnos(nullptr, As<Node>(expression)));
}

Bitmapset* JoinParts::LateralItemsOf(int item) const {
  const Item* own = Nth<Item>(items, item);
  Bitmapset* entries = nullptr;
  for (const int index : Members(own->entries)) {
    RangeTblEntry* entry = rt_fetch(index, query->rtable);
    if (Node** part = LateralPart(entry)) {
      const int level = entry->rtekind == RTE_SUBQUERY ? 1 : 0;
      entries = bms_join(entries, pull_varnos_of_level(nullptr, *part, level));
    }
  }
  return bms_del_member(ItemsWithEntries(items, entries), item);
}

const char* JoinParts::WhyJoinsWithin(int item) const {
  const Item* own = Nth<Item>(items, item);
  const Bitmapset* leaves = EntriesInJoinTree(own->node, false);
  if (bms_num_members(leaves) > 1)
    return own->kind == JoinKind::kInner ? "it is a FULL JOIN" : "an outer join pads it as a whole";
  const RangeTblEntry* entry = rt_fetch(bms_singleton_member(leaves), query->rtable);
  if (entry->rtekind == RTE_CTE) {
    const bool joins = std::ranges::any_of(Each<CommonTableExpr>(query->cteList), [&](auto* cte) {
      return strcmp(cte->ctename, entry->ctename) == 0 && HasJoin(cte->ctequery);
    });
    return joins ? "it is a CTE that must run on its own" : nullptr;
  }
  if (!HasJoin(entry->subquery)) return nullptr;
  if (entry->security_barrier) return "it is a security barrier";
  if (const char* why = WhyNotPlainJoin(entry->subquery)) return why;
  return own->kind == JoinKind::kInner  ? "it is a subquery that must run on its own"
         : own->kind == JoinKind::kLeft ? "an outer join pads it as a whole"
                                        : "it only filters";
}

JoinParts* TakeApart(Query* flattened) {
  JoinParts* parts = New(JoinParts{flattened});
  Gather(As<Node>(flattened->jointree), parts);
  List* staying = NIL;
  for (Node* condition : Each<Node>(parts->conditions)) {
    if (!AttachAsFilter(condition, parts)) staying = lappend(staying, condition);
  }
  parts->conditions = staying;
  return parts;
}

bool HasSubquery(void* expression) { return checkExprHasSubLink(As<Node>(expression)); }

}  // namespace ufl::pg
