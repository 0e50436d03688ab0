#include "pg/query/lineage.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/regress/names.h"
#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/qualified_name.h"
#include "pg/backend/versions.h"
#include "pg/query/scan/levels.h"

extern "C" {
#include <access/relation.h>
#include <catalog/partition.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteHandler.h>
#include <utils/fmgroids.h>
#include <utils/rel.h>
}

namespace ufl::pg {
namespace {

// A cast that changes no value, or none by more than its rounding. May longjmp.
bool KeepsValue(const FuncExpr* call) {
  if (call->funcformat != COERCE_EXPLICIT_CAST && call->funcformat != COERCE_IMPLICIT_CAST)
    return false;
  if (list_length(call->args) != 1) return false;
  const Oid from = getBaseType(exprType(Nth<Node>(call->args, 0)));
  const Oid to = call->funcresulttype;
  const bool whole = from == BOOLOID || from == INT2OID || from == INT4OID || from == INT8OID;
  if (to == FLOAT8OID || to == NUMERICOID || to == FLOAT4OID)
    return whole || from == FLOAT4OID || from == FLOAT8OID || from == NUMERICOID;
  return to == TEXTOID || (whole && (to == INT4OID || to == INT8OID));
}

Node* WithoutCasts(Node* value) {
  for (;;) {
    if (IsA(value, RelabelType)) {
      value = As<Node>(As<RelabelType>(value)->arg);
    } else if (IsA(value, PlaceHolderVar)) {
      value = As<Node>(As<PlaceHolderVar>(value)->phexpr);
    } else if (IsA(value, CollateExpr)) {
      value = As<Node>(As<CollateExpr>(value)->arg);
    } else if (IsA(value, CoerceToDomain)) {
      value = As<Node>(As<CoerceToDomain>(value)->arg);
    } else if (IsA(value, CoerceViaIO) && As<CoerceViaIO>(value)->resulttype == TEXTOID) {
      value = As<Node>(As<CoerceViaIO>(value)->arg);
    } else if (IsA(value, FuncExpr) && Call([&] { return KeepsValue(As<FuncExpr>(value)); })) {
      value = Nth<Node>(As<FuncExpr>(value)->args, 0);
    } else {
      return value;
    }
  }
}

// It takes no lock: to wait for a parent with its partition in hand would deadlock with DDL.
std::vector<std::string> NamesOf(const std::set<Oid>& ids) {
  std::vector<std::string> names;
  for (const Oid id : ids) names.push_back(QualifiedRelationName(id));
  return names;
}

struct Table {
  std::vector<std::string> columns;   // A dropped one has an odd name.
  std::vector<Oid> ancestors;         // Of a partition.
  const Query* definition = nullptr;  // Of a view.
};

// A query among those that enclose it.
struct Scope {
  const Query* query;
  const Scope* outer;

  // Null beyond the outermost that is known.
  [[nodiscard]] const Scope* Up(Index levels) const {
    return levels == 0 ? this : outer != nullptr ? outer->Up(levels - 1) : nullptr;
  }
};

// Null unless it is a plain SELECT.
const Query* QueryOfCte(const Scope* home, const char* name) {
  for (const auto* cte : Each<CommonTableExpr>(home != nullptr ? home->query->cteList : NIL)) {
    const Query* query = As<Query>(cte->ctequery);
    if (strcmp(cte->ctename, name) == 0 && !cte->cterecursive && query->commandType == CMD_SELECT)
      return query;
  }
  return nullptr;
}

// Follows a column down for as long as it is handed on unchanged.
class Tracer {
 public:
  const Table& Describe(Oid id) {
    const auto [place, is_new] = tables_.try_emplace(id);
    Table& table = place->second;
    if (!is_new) return table;
    Relation relation = Call([&] { return relation_open(id, AccessShareLock); });
    for (int a = 0; a < relation->rd_att->natts; ++a)
      table.columns.emplace_back(NameStr(TupleDescAttr(relation->rd_att, a)->attname));
    const List* ancestors = Call([&] {
      if (relation->rd_rel->relkind == RELKIND_VIEW)
        table.definition = Copy(get_view_query(relation));
      List* found = relation->rd_rel->relispartition ? get_partition_ancestors(id) : NIL;
      relation_close(relation, NoLock);
      return found;
    });
    for (int i = 0; i < list_length(ancestors); ++i)
      table.ancestors.push_back(list_nth_oid(ancestors, i));
    return table;
  }

  void Begin(const std::string& column_name) {
    name_ = column_name;
    same.clear();
    followed_.clear();
  }

  void FollowOutput(const Scope& scope, AttrNumber output) {
    Call([] {
      check_stack_depth();
      CHECK_FOR_INTERRUPTS();
    });
    if (scope.query->setOperations != nullptr) {
      for (const auto* entry : Each<RangeTblEntry>(scope.query->rtable)) {
        if (entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr)
          FollowOutput({entry->subquery, &scope}, output);
      }
    } else if (output <= list_length(scope.query->targetList)) {
      Follow(scope, As<Node>(Nth<TargetEntry>(scope.query->targetList, output - 1)->expr));
    }
  }

  void FollowColumn(Oid id, AttrNumber column) {
    const Table& table = Describe(id);
    Note(id, column);
    if (table.definition != nullptr) FollowOutput({table.definition, nullptr}, column);
  }

  // The planner may have taken parts of the query away.
  void Follow(const Scope& from, Node* value) {
    if (value != nullptr) value = WithoutCasts(value);
    if (value == nullptr || !IsA(value, Var)) return;
    const Var* var = As<Var>(value);
    const Scope* scope = from.Up(var->varlevelsup);
    const AttrNumber column = var->varattno;
    if (scope == nullptr || column <= 0 || var->varno > list_length(scope->query->rtable)) return;
    const RangeTblEntry* entry = rt_fetch(var->varno, scope->query->rtable);
    if (entry->rtekind == RTE_RELATION) {
      FollowColumn(entry->relid, column);
    } else if (entry->rtekind == RTE_JOIN && column <= list_length(entry->joinaliasvars)) {
      Follow(*scope, Nth<Node>(entry->joinaliasvars, column - 1));
    } else if (entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr) {
      if (const Oid view = ViewBehind(entry); OidIsValid(view)) Note(view, column);
      FollowOutput({entry->subquery, scope}, column);
    } else if (const List* grouped = GroupedExpressions(entry); column <= list_length(grouped)) {
      Follow(*scope, Nth<Node>(grouped, column - 1));
    } else if (entry->rtekind == RTE_CTE) {
      FollowCte(scope->Up(entry->ctelevelsup), entry->ctename, column);
    }
  }

  std::set<Oid> same;       // For the column in hand.
  std::set<Oid> suppliers;  // Of any column so far, under whatever name.

 private:
  void Note(Oid id, AttrNumber column) {
    const Table& table = Describe(id);
    suppliers.insert(id);
    if (std::ranges::count(ColumnsNamed(table.columns, name_), column - 1) == 0) return;
    same.insert(id);
    same.insert(table.ancestors.begin(), table.ancestors.end());
  }

  void FollowCte(const Scope* home, const char* name, AttrNumber column) {
    const Query* query = QueryOfCte(home, name);
    if (query != nullptr && followed_.emplace(query, column).second)
      FollowOutput({query, home}, column);
  }

  std::map<Oid, Table> tables_;
  std::string name_;
  // The paths to one CTE can double with each other that reads it.
  std::set<std::pair<const Query*, AttrNumber>> followed_;
};

// The argument whose fields a JSON value has, or some of them. May longjmp.
Node* SourceOfJson(Node* json) {
  if (IsA(json, CoerceViaIO)) return As<Node>(As<CoerceViaIO>(json)->arg);
  if (!IsA(json, FuncExpr) && !IsA(json, OpExpr)) return nullptr;
  const bool is_call = IsA(json, FuncExpr);
  switch (is_call ? As<FuncExpr>(json)->funcid : get_opcode(As<OpExpr>(json)->opno)) {
    case F_TO_JSON:
    case F_TO_JSONB:
    case F_ROW_TO_JSON_RECORD:
    case F_ROW_TO_JSON_RECORD_BOOL:
    case F_JSON_STRIP_NULLS:
    case F_JSONB_STRIP_NULLS:
    case F_JSONB_DELETE_JSONB_TEXT:
    case F_JSONB_DELETE_JSONB__TEXT:
      return Nth<Node>(is_call ? As<FuncExpr>(json)->args : As<OpExpr>(json)->args, 0);
    default:
      return nullptr;
  }
}

// Follows a record or JSON down to where it was put together, and each field on from there.
class FieldTracer {
 public:
  void Follow(const Scope& scope, Node* row) {
    Call([] { check_stack_depth(); });
    if (row == nullptr) return;
    row = WithoutCasts(row);
    if (const Oid table = Call([&] { return get_typ_typrelid(exprType(row)); })) {
      const std::vector<std::string>& names = tracer_.Describe(table).columns;
      for (size_t c = 0; c < names.size(); ++c)
        Add(names[c], [&] { tracer_.FollowColumn(table, static_cast<AttrNumber>(c + 1)); });
    } else if (IsA(row, RowExpr)) {
      const RowExpr* made = As<RowExpr>(row);
      for (int c = 0; c < Min(list_length(made->colnames), list_length(made->args)); ++c)
        AddValue(scope, strVal(list_nth(made->colnames, c)), Nth<Node>(made->args, c));
    } else if (IsA(row, Var)) {
      FollowVar(scope, *As<Var>(row));
    } else if (IsA(row, FuncExpr) && (As<FuncExpr>(row)->funcid == F_JSON_BUILD_OBJECT_ANY ||
                                      As<FuncExpr>(row)->funcid == F_JSONB_BUILD_OBJECT_ANY)) {
      FollowPairs(scope, As<FuncExpr>(row)->args);
    } else {
      Follow(scope, Call([&] { return SourceOfJson(row); }));
    }
  }

  std::vector<Lineage> fields;

 private:
  void Add(const std::string& name, FunctionRef<void()> follow) {
    tracer_.Begin(name);
    follow();
    fields.push_back({name, NamesOf(tracer_.same)});
  }

  void AddValue(const Scope& scope, const std::string& name, Node* value) {
    Add(name, [&] { tracer_.Follow(scope, value); });
  }

  void FollowPairs(const Scope& scope, const List* pairs) {
    for (int i = 0; i + 1 < list_length(pairs); i += 2) {
      const auto* key = Nth<Const>(pairs, i);
      if (!IsA(key, Const) || key->constisnull) continue;
      AddValue(scope, LevelTextOf(key->consttype, key->constvalue), Nth<Node>(pairs, i + 1));
    }
  }

  void FollowVar(const Scope& from, Var var) {
    const Scope* scope = from.Up(var.varlevelsup);
    if (scope == nullptr || var.varno > list_length(scope->query->rtable)) return;
    const RangeTblEntry* entry = rt_fetch(var.varno, scope->query->rtable);
    if (var.varattno == 0) {
      for (Node* name : Each<Node>(entry->eref->colnames)) {
        ++var.varattno;
        AddValue(from, strVal(name), reinterpret_cast<Node*>(&var));
      }
    } else if (entry->rtekind == RTE_SUBQUERY) {
      FollowOutput({entry->subquery, scope}, var.varattno);
    } else if (entry->rtekind == RTE_CTE) {
      const Scope* home = scope->Up(entry->ctelevelsup);
      FollowOutput({QueryOfCte(home, entry->ctename), home}, var.varattno);
    }
  }

  void FollowOutput(const Scope& scope, AttrNumber output) {
    if (scope.query == nullptr || output < 1 || output > list_length(scope.query->targetList))
      return;
    Follow(scope, As<Node>(Nth<TargetEntry>(scope.query->targetList, output - 1)->expr));
  }

  Tracer tracer_;
};

struct Mentions {
  explicit Mentions(const Query* query) {
    List* entries = NIL;
    Call([&] {
      AnyNode(const_cast<Query*>(query), [&](Node* node) {
        if (IsA(node, RangeTblEntry)) entries = lappend(entries, node);
        return false;
      });
    });
    for (const auto* entry : Each<RangeTblEntry>(entries)) {
      if (OidIsValid(entry->relid)) relations.insert(entry->relid);
      for (int c = 0; entry->rtekind == RTE_JOIN && c < entry->joinmergedcols; ++c)
        merged.insert(strVal(list_nth(entry->eref->colnames, c)));
    }
  }

  std::set<Oid> relations;
  std::set<std::string> merged;  // By USING, and so equal on both sides.
};

}  // namespace

std::vector<Lineage> TraceOutputs(const Query* query) {
  Tracer tracer;
  std::vector<std::pair<std::string, std::set<Oid>>> outputs;
  for (const auto* target : Each<TargetEntry>(query->targetList)) {
    if (target->resjunk) continue;
    tracer.Begin(target->resname);
    tracer.FollowOutput({query, nullptr}, target->resno);
    outputs.emplace_back(target->resname, tracer.same);
  }

  const Mentions mentions(query);
  std::vector<Lineage> lineages;
  for (const auto& [name, same] : outputs) {
    Lineage& lineage = lineages.emplace_back(Lineage{name, NamesOf(same)});
    if (!same.empty() && mentions.merged.contains(name)) continue;
    // A table that only filters, such as one of held-out rows, may well hold the same kind of
    // value.
    for (const Oid id : same.empty() ? mentions.relations : tracer.suppliers) {
      const Table& table = tracer.Describe(id);
      if (!same.contains(id) && !ColumnsNamed(table.columns, name).empty())
        lineage.unlike.push_back(QualifiedRelationName(id));
    }
  }
  return lineages;
}

void NoteLineage(std::span<const Lineage> outputs, CofactorMatrix& matrix) {
  for (const Lineage& lineage : outputs) {
    if (lineage.unlike.empty()) continue;
    const auto column = std::ranges::find(matrix.columns, lineage.name, &Column::name);
    if (column != matrix.columns.end()) column->unlike = lineage.unlike;
  }
}

std::vector<std::string> TraceColumn(Oid relation, const std::string& name) {
  Tracer tracer;
  tracer.Begin(name);
  for (const size_t column : ColumnsNamed(tracer.Describe(relation).columns, name))
    tracer.FollowColumn(relation, static_cast<AttrNumber>(column + 1));
  return NamesOf(tracer.same);
}

std::vector<Lineage> TraceFields(std::span<const Query* const> queries, Node* row) {
  FieldTracer tracer;
  std::vector<Scope> scopes(queries.size());
  for (size_t i = 0; i < scopes.size(); ++i)
    scopes[i] = {queries[i], i + 1 < scopes.size() ? &scopes[i + 1] : nullptr};
  if (!scopes.empty()) tracer.Follow(scopes.front(), row);
  return tracer.fields;
}

void CheckLineage(const Column& fitted, std::span<const std::string> same) {
  const auto found = std::ranges::find_first_of(same, fitted.unlike);
  if (found == same.end()) return;
  throw Error(ErrorKind::kInvalidParameter,
              "column " + Quoted(fitted.name) + " of " + *found +
                  " is not the one that the model was fitted to",
              "The model's source computed a column of that name, or took it from another table.",
              "Apply the model through the same view or select list.");
}

}  // namespace ufl::pg
