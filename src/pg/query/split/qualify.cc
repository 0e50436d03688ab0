#include "pg/query/split/qualify.h"

#include <functional>
#include <map>
#include <string_view>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"

extern "C" {
#include <catalog/pg_namespace.h>
#include <parser/parser.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

struct Edit {
  int position;
  int replaced;
  const char* text;
};

// These functions may longjmp.
struct EditFinder {
  List* edits = NIL;

  void Name(const List* name, int position) {
    if (list_length(name) == 1) edits = lappend(edits, New(Edit{position, 0, "pg_catalog."}));
  }

  void Operator(const List* name, int position) {
    if (list_length(name) != 1) return;
    const char* symbol = strVal(linitial(name));
    const auto length = static_cast<int>(strlen(symbol));
    edits =
        lappend(edits, New(Edit{position, length, psprintf("OPERATOR(pg_catalog.%s)", symbol)}));
  }

  // A temporary type is bare too.
  void Type(const TypeName& type) {
    if (SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(strVal(llast(type.names))),
                              ObjectIdGetDatum(PG_CATALOG_NAMESPACE))) {
      Name(type.names, type.location);
    }
  }

  void Subquery(const SubLink& link) {
    if (link.subLinkType == ANY_SUBLINK && link.operName == NIL) {
      edits = lappend(edits, New(Edit{link.location, 2, "OPERATOR(pg_catalog.=) ANY"}));  // IN
    } else {
      Operator(link.operName, link.location);
    }
  }

  void Visit(Node* node) {
    constexpr int kAfterCollate = std::string_view("COLLATE ").size();
    if (const auto* operation = As<A_Expr>(node); IsA(node, A_Expr)) {
      if (operation->kind == AEXPR_OP || operation->kind == AEXPR_OP_ANY ||
          operation->kind == AEXPR_OP_ALL) {
        Operator(operation->name, operation->location);
      }
    } else if (IsA(node, FuncCall)) {
      Name(As<FuncCall>(node)->funcname, As<FuncCall>(node)->location);
    } else if (IsA(node, TypeName)) {
      Type(*As<TypeName>(node));
    } else if (IsA(node, CollateClause)) {
      Name(As<CollateClause>(node)->collname, As<CollateClause>(node)->location + kAfterCollate);
    } else if (IsA(node, SubLink)) {
      Subquery(*As<SubLink>(node));
    } else if (IsA(node, SortBy)) {
      Operator(As<SortBy>(node)->useOp, As<SortBy>(node)->location);
    } else if (IsA(node, RangeTableSample)) {
      Name(As<RangeTableSample>(node)->method, As<RangeTableSample>(node)->location);
    }
  }

  static bool Walk(Node* node, EditFinder* self) {
    if (node == nullptr) return false;
    self->Visit(node);
    return raw_expression_tree_walker(node, AsWalker(Walk), self);
  }
};

}  // namespace

std::string QualifyBuiltIns(std::string select) {
  EditFinder finder;
  Call([&] {
    EditFinder::Walk(Nth<RawStmt>(raw_parser(select.c_str(), RAW_PARSE_DEFAULT), 0)->stmt, &finder);
  });
  std::map<int, const Edit*, std::greater<>> last_first;
  for (const Edit* edit : Each<Edit>(finder.edits)) last_first[edit->position] = edit;
  for (const auto& [position, edit] : last_first) {
    // The grammar makes up some names, which stand nowhere in the text.
    if (position >= 0) select.replace(position, edit->replaced, edit->text);
  }
  return select;
}

}  // namespace ufl::pg
