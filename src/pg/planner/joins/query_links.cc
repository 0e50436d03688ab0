#include "pg/planner/joins/query_links.h"

#include <map>
#include <set>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/planner/recording.h"
#include "pg/query/statement.h"

extern "C" {
#include <tcop/tcopprot.h>
}

namespace ufl::pg {
namespace {

// For two entries of the range table, the pairs of their columns.
using Equalities = std::map<std::pair<int, int>, std::set<std::pair<AttrNumber, AttrNumber>>>;

const Var* ColumnIn(const PlannerInfo* root, Node* side) {
  while (IsA(side, RelabelType)) side = As<Node>(As<RelabelType>(side)->arg);
  const auto* column = As<Var>(side);
  const bool is_column = IsA(side, Var) && column->varlevelsup == 0 && column->varattno > 0 &&
                         root->simple_rte_array[column->varno]->rtekind == RTE_RELATION;
  return is_column ? column : nullptr;
}

void Add(const PlannerInfo* root, const List* clauses, Equalities& equalities) {
  for (const RestrictInfo* clause : Each<RestrictInfo>(clauses)) {
    if (!clause->can_join || clause->mergeopfamilies == NIL) continue;
    const List* sides = As<OpExpr>(clause->clause)->args;
    const Var* a = ColumnIn(root, Nth<Node>(sides, 0));
    const Var* b = ColumnIn(root, Nth<Node>(sides, 1));
    if (a == nullptr || b == nullptr) continue;
    if (a->varno > b->varno) std::swap(a, b);
    equalities[{a->varno, b->varno}].emplace(a->varattno, b->varattno);
  }
}

void AddLinks(const PlannerInfo* root, std::vector<Link>& links) {
  Equalities equalities;
  for (const EquivalenceClass* same : Each<EquivalenceClass>(root->eq_classes)) {
    Add(root, same->ec_sources, equalities);
  }
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    const RelOptInfo* rel = root->simple_rel_array[i];
    if (rel != nullptr && rel->reloptkind == RELOPT_BASEREL) Add(root, rel->joininfo, equalities);
  }
  for (const auto& [entries, pairs] : equalities) {
    Link link{{root->simple_rte_array[entries.first]->relid},
              {root->simple_rte_array[entries.second]->relid}};
    for (const auto& [from, to] : pairs) {
      link.from.columns.push_back(from);
      link.to.columns.push_back(to);
    }
    // A join reads the same either way round, and is to be stored once.
    if (link.from.table < link.to.table ||
        (link.from.table == link.to.table && link.from < link.to)) {
      std::swap(link.from, link.to);
    }
    const auto is_partition = [](Oid id) {
      return Call([&] { return get_rel_relispartition(id); });
    };
    if (!is_partition(link.from.table) && !is_partition(link.to.table)) links.push_back(link);
  }
}

// May longjmp.
List* Analyze(const char* text) {
  List* queries = NIL;
  for (RawStmt* raw : Each<RawStmt>(pg_parse_query(text))) {
    const Node* kind = raw->stmt;
    if (!IsA(kind, SelectStmt) && !IsA(kind, InsertStmt) && !IsA(kind, UpdateStmt) &&
        !IsA(kind, DeleteStmt) && !IsA(kind, MergeStmt)) {
      continue;
    }
    Oid* types = nullptr;
    int count = 0;
    queries =
        list_concat(queries, pg_analyze_and_rewrite_varparams(raw, text, &types, &count, nullptr));
  }
  return queries;
}

}  // namespace

std::vector<Link> LinksInQuery(const std::string& text) {
  std::vector<Link> links;
  for (Query* query : Each<Query>(Call([&] { return Analyze(text.c_str()); }))) {
    if (query->commandType == CMD_UTILITY) continue;
    ReadOnly([&] {
      const PlanWithState planned = PlanKeepingState(query, text.c_str(), nullptr);
      RequirePrivileges(planned.plan);
      for (const PlannerInfo* root : Each<PlannerInfo>(planned.levels)) AddLinks(root, links);
    });
  }
  return links;
}

}  // namespace ufl::pg
