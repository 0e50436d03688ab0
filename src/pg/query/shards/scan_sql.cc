#include "pg/query/shards/scan_sql.h"

#include <algorithm>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/backend/foreign_scans.h"
#include "pg/backend/lists.h"
#include "pg/query/cofactors/sql/sql_text.h"
#include "pg/query/shards/portable.h"
#include "pg/query/split/failure.h"

namespace ufl::pg {
namespace {

// The two functions below may longjmp.

TargetEntry* AddColumn(Expr* column, List** columns) {
  const auto number = static_cast<AttrNumber>(list_length(*columns) + 1);
  TargetEntry* added = makeTargetEntry(column, number, psprintf("c%d", number), false);
  *columns = lappend(*columns, added);
  return added;
}

Node* OverNewColumns(Node* node, List** columns) {
  if (node == nullptr) return nullptr;
  if (!IsA(node, Var)) return expression_tree_mutator(node, AsWalker(OverNewColumns), columns);
  return As<Node>(makeVarFromTargetEntry(1, AddColumn(As<Expr>(node), columns)));
}

// Among the columns of the remote query, or -1.
int PositionOf(const ForeignScan* scan, Expr* column) {
  const List* retrieved = RetrievedColumns(scan);
  for (int i = 0; IsA(column, Var) && i < list_length(retrieved); ++i) {
    if (list_nth_int(retrieved, i) == As<Var>(column)->varattno) return i;
  }
  return -1;
}

std::string Numbered(const char* prefix, int first, int count) {
  std::vector<std::string> names;
  for (int i = first; i < first + count; ++i) names.push_back(prefix + std::to_string(i));
  return Joined(names, ", ");
}

// With `casts`, the columns get the types that portable expressions expect, which are also alike in
// all of a shard's tables.
std::string Select(const ForeignScan* scan, const List* columns, bool casts) {
  std::vector<std::string> outputs;
  for (const auto* column : Each<TargetEntry>(columns)) {
    const Oid type = casts ? TravellingType(As<Node>(column->expr)) : InvalidOid;
    outputs.push_back("a" + std::to_string(PositionOf(scan, column->expr)) +
                      (OidIsValid(type) ? "::" + TypeSql(type) : "") + " AS " + column->resname);
  }
  const int retrieved = list_length(RetrievedColumns(scan));
  return Sql(retrieved == 0 ? "SELECT FROM ({sql}) t" : "SELECT {outputs} FROM ({sql}) t({names})",
             {{"outputs", Joined(outputs, ", ")},
              {"sql", RemoteSql(scan)},
              {"names", Numbered("a", 0, retrieved)}});
}

// CASE keeps the planner's order, in which row security comes first.
std::string InOrder(const List* filters, List* columns) {
  Query row{.targetList = columns};
  std::string text;
  for (const Node* filter : Each<Node>(filters) | std::views::reverse) {
    const std::string own = PortableSql({&row}, filter, "f");
    text =
        text.empty() ? own : Sql("CASE WHEN {own} THEN {rest} END", {{"own", own}, {"rest", text}});
  }
  return text;
}

}  // namespace

std::string Fenced(const std::string& query) { return query + " OFFSET 0"; }

std::string WriteScan(const ForeignScan* scan, ScanSql& sql) {
  const ::Plan& plan = scan->scan.plan;
  for (auto* output : Each<TargetEntry>(plan.targetlist))
    Call([&] { AddColumn(output->expr, &sql.columns); });
  List* filters = NIL;
  for (Node* filter : Each<Node>(plan.qual)) {
    Node* portable = MadePortable(filter);
    if (portable == nullptr) return "one of its filters might mean something else on a shard";
    filters = Call([&] { return lappend(filters, OverNewColumns(portable, &sql.columns)); });
  }
  if (std::ranges::any_of(Each<TargetEntry>(sql.columns),
                          [&](auto* column) { return PositionOf(scan, column->expr) < 0; })) {
    return "one of its columns is computed here";
  }
  sql.unfiltered = Select(scan, sql.columns, false);
  sql.rows = Select(scan, sql.columns, true);
  if (filters == NIL) return "";
  // Here they would have met only the rows that pass the remote query, and so its row security.
  if (Call([&] { return CanFail(filters); })) sql.rows = Fenced(sql.rows);
  sql.rows = Sql("SELECT {outputs} FROM ({all}) f WHERE {filters}",
                 {{"outputs", Numbered("c", 1, list_length(plan.targetlist))},
                  {"all", sql.rows},
                  {"filters", InOrder(filters, sql.columns)}});
  return "";
}

}  // namespace ufl::pg
