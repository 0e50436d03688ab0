#include "pg/query/split/deparse.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/search_path.h"
#include "pg/backend/versions.h"
#include "pg/query/scan/levels.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/qualify.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/guc.h>
#include <utils/ruleutils.h>
}

namespace ufl::pg {
namespace {

// The server prints only what its parser could have made. The functions down to Qualified() bring
// a flattened query back to such a form, and may longjmp.

struct Respeller {
  Index depth = 0;

  static bool Walk(Node* node, Respeller* self) {
    if (node == nullptr) return false;
    if (IsA(node, Query)) {
      ++self->depth;
      self->WalkQuery(As<Query>(node));
      --self->depth;
    } else if (IsA(node, RangeTblEntry)) {
      self->Name(As<RangeTblEntry>(node));
    } else {
      if (IsA(node, Var)) self->NameByTable(As<Var>(node));
      if (IsA(node, OpExpr)) SpellCollation(As<OpExpr>(node));
      expression_tree_walker(node, AsWalker(Walk), self);
    }
    return false;
  }

  void WalkQuery(Query* query) {
    for (auto* cte : Each<CommonTableExpr>(query->cteList))
      cte->ctename = CteName(cte->ctename, depth);
    query_tree_walker(query, AsWalker(Walk), this, QTW_EXAMINE_RTES_BEFORE);
  }

  // An inlined CTE may have come to stand under another that has the name of one which it reads.
  static char* CteName(const char* name, Index level) { return psprintf("w%u_%s", level, name); }

  // A view or a CTE that became a subquery needs an alias, and its own names for the columns.
  void Name(RangeTblEntry* entry) const {
    if (entry->rtekind == RTE_SUBQUERY) entry->alias = entry->eref;
    if (entry->rtekind == RTE_CTE)
      entry->ctename = CteName(entry->ctename, depth - entry->ctelevelsup);
  }

  // The join through which the user named the column is gone.
  void NameByTable(Var* column) const {
    if (column->varlevelsup != depth) return;
    column->varnosyn = column->varno;
    column->varattnosyn = column->varattno;
  }

  // The COLLATE clause that chose the operator's collation may stand in another condition now.
  static void SpellCollation(OpExpr* operation) {
    ListCell* cell = nullptr;
    foreach (cell, operation->args) {
      const Oid own = exprCollation(As<Node>(lfirst(cell)));
      if (!OidIsValid(own) || !OidIsValid(operation->inputcollid) ||
          own == operation->inputcollid || own == DEFAULT_COLLATION_OID) {
        continue;
      }
      CollateExpr* collated = makeNode(CollateExpr);
      collated->arg = As<Expr>(lfirst(cell));
      collated->collOid = operation->inputcollid;
      lfirst(cell) = collated;
    }
  }
};

// Gives a join the columns of one of its sides, and returns their numbers on that side.
List* TakeColumns(const Query* query, Node* side, RangeTblEntry* join) {
  const int index =
      IsA(side, JoinExpr) ? As<JoinExpr>(side)->rtindex : As<RangeTblRef>(side)->rtindex;
  List* names = NIL;
  List* columns = NIL;
  ExpandEntry(rt_fetch(index, query->rtable), index, true, &names, &columns);
  List* numbers = NIL;
  for (int i = 0; i < list_length(columns); ++i) {
    if (!IsA(list_nth(columns, i), Var)) continue;  // It was dropped.
    join->eref->colnames = lappend(join->eref->colnames, list_nth(names, i));
    join->joinaliasvars = lappend(join->joinaliasvars, list_nth(columns, i));
    numbers = lappend_int(numbers, i + 1);
  }
  return numbers;
}

Node* Join(Query* query, JoinType type, Node* left, Node* right, Node* condition) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_JOIN;
  entry->jointype = type;
  entry->eref = makeAlias("unnamed_join", NIL);
  entry->joinleftcols = TakeColumns(query, left, entry);
  entry->joinrightcols = TakeColumns(query, right, entry);
  query->rtable = lappend(query->rtable, entry);
  JoinExpr* join = makeNode(JoinExpr);
  join->jointype = type;
  join->larg = left;
  join->rarg = right;
  join->quals = condition;
  join->rtindex = list_length(query->rtable);
  return As<Node>(join);
}

Node* OneEmptyRow(Query* query) {
  Query* empty = makeNode(Query);
  empty->commandType = CMD_SELECT;
  empty->jointree = makeFromExpr(NIL, nullptr);
  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = AddSubquery(query, empty, "filter");
  return As<Node>(reference);
}

// With nothing but JOIN ... ON, which is the only way to write a filter within a join.
Node* AsJoins(Query* query, Node* node) {
  check_stack_depth();
  if (IsA(node, RangeTblRef)) return node;
  if (IsA(node, JoinExpr)) {
    const auto* join = As<JoinExpr>(node);
    Node* left = AsJoins(query, join->larg);
    return Join(query, join->jointype, left, AsJoins(query, join->rarg), join->quals);
  }
  Node* joined = nullptr;
  for (Node* item : Each<Node>(As<FromExpr>(node)->fromlist)) {
    Node* next = AsJoins(query, item);
    joined = joined == nullptr ? next : Join(query, JOIN_INNER, joined, next, nullptr);
  }
  Node* filter = As<FromExpr>(node)->quals;
  return filter == nullptr ? joined : Join(query, JOIN_INNER, joined, OneEmptyRow(query), filter);
}

Query* Printable(const Query* flattened) {
  Query* query = Copy(flattened);
  for (auto* entry : Each<RangeTblEntry>(query->rtable)) {
    if (entry->rtekind == RTE_JOIN) *entry = *VacantEntry();
  }
  Respeller().WalkQuery(query);
  ListCell* cell = nullptr;
  foreach (cell, query->jointree->fromlist) lfirst(cell) = AsJoins(query, As<Node>(lfirst(cell)));
  return query;
}

char* Print(const Node* expression, List* entries, List* names, bool shows_casts) {
  Node* copy = Copy(expression);
  Respeller respeller;
  Respeller::Walk(copy, &respeller);
  PlannedStmt* holder = makeNode(PlannedStmt);
  holder->rtable = entries;
  return deparse_expression(copy, deparse_context_for_plan_tree(holder, names), true, shows_casts);
}

// The server compares each pair of a subquery's names whenever it prints an expression. So this
// has only those that the expression needs; an empty name stands for a dropped column.
RangeTblEntry* EntryFor(const Node* expression, Query* subquery, const char* alias) {
  String* dropped = makeString(pstrdup(""));
  List* names = NIL;
  AnyNode(const_cast<Node*>(expression), [&](Node* node) {
    const int column = IsA(node, Var) ? As<Var>(node)->varattno : 0;
    if (column <= 0 || column > list_length(subquery->targetList)) return false;
    while (list_length(names) < column) names = lappend(names, dropped);
    lfirst(list_nth_cell(names, column - 1)) =
        makeString(Nth<TargetEntry>(subquery->targetList, column - 1)->resname);
    return false;
  });
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = subquery;
  entry->eref = makeAlias(alias, names);
  return entry;
}

// `print` gives what follows `start` in a SELECT.
template <class Body>
std::string Qualified(const std::string& start, const Body& print) {
  const char* printed = Call([&] {
    const int nesting = UsePortableFormats();
    UseBuiltInSearchPath();
    const char* text = print();
    AtEOXact_GUC(true, nesting);
    return text;
  });
  return QualifyBuiltIns(start + printed).substr(start.size());
}

}  // namespace

std::string SqlOf(const Query* query) {
  return Qualified("", [&] { return pg_get_querydef(Printable(query), false); });
}

std::string SqlOf(const InputQuery& input, const Node* expression, const std::string& alias) {
  return Qualified("SELECT ", [&] {
    RangeTblEntry* entry = EntryFor(expression, input.query, alias.c_str());
    return Print(expression, lappend(NIL, entry), lappend(NIL, pstrdup(alias.c_str())), true);
  });
}

std::string CollateClauseFor(Oid collation) {
  return Qualified("SELECT NULL ",
                   [&] { return psprintf("COLLATE %s", generate_collation_name(collation)); });
}

std::string InUsersWords(const InputQuery& input, const Node* expression) {
  return Call([&] {
    if (HasSubquery(input.query->targetList)) {
      // A subquery can be printed only as a part of its query.
      const auto is_subquery = [&](Node* node) {
        return IsA(node, Var) &&
               HasSubquery(Nth<Node>(input.query->targetList, As<Var>(node)->varattno - 1));
      };
      if (AnyNode(const_cast<Node*>(expression), is_subquery)) return pstrdup("(subquery)");
    }
    List* names = NIL;
    for (auto* entry : Each<RangeTblEntry>(input.query->rtable))
      names = lappend(names, entry->eref->aliasname);
    const Node* original = ReplaceColumns(Copy(expression), 1, nullptr, input.query->targetList);
    return Print(original, input.query->rtable, names, false);
  });
}

}  // namespace ufl::pg
