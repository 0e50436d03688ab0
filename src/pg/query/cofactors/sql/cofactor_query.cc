#include "pg/query/cofactors/sql/cofactor_query.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/query/cofactors/sql/draft.h"
#include "pg/query/split/deparse.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/guarding_views.h"

extern "C" {
#include <parser/analyze.h>
#include <parser/parser.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// The planner tests the last condition first, so a fault stops the query before it sums.
constexpr const char* kQuery = R"(WITH {steps}
SELECT i.name AS row_term, j.name AS column_term, @trim_scale(s.x) AS value,
  (s.i > 0)::@int4 + (s.j > 0)::@int4 AS degree, g.key AS group_key,
  g.id AS group_id, s.i AS row_id, s.j AS column_id, i.feature, i.levels
FROM sums s JOIN groups g ON g.id = s.g JOIN terms i ON i.id = s.i LEFT JOIN terms j ON j.id = s.j
WHERE (SELECT f.fault::@int4 FROM fault f) IS NULL
ORDER BY group_id, degree NULLS FIRST, row_id, column_id)";

// GROUP BY and ORDER BY know only a type's default equality.
bool KeysCanBeGrouped(const Split& split) {
  return std::ranges::all_of(split.inputs, [&](const InputQuery* input) {
    for (int k = 0; k < list_length(input->keys); ++k) {
      const Equality& equality = split.equalities[list_nth_int(input->key_classes, k)];
      const TypeCacheEntry* type = Call([&] {
        return lookup_type_cache(exprType(Nth<Node>(input->keys, k)),
                                 TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);
      });
      if (equality.form == CanonicalForm::kNone &&
          (type->eq_opr != equality.operator_id || !OidIsValid(type->lt_opr))) {
        return false;
      }
    }
    return true;
  });
}

// Flattening makes it a ROW(), which can't be written with the names of its fields.
bool UsesRowOfSubquery(Query* query) {
  return Call([&] {
    return AnyNode(query, [](Node* node) {
      return IsA(node, Var) && As<Var>(node)->varattno == 0 && As<Var>(node)->vartype == RECORDOID;
    });
  });
}

// The rewriter turns SEARCH and CYCLE into what has no syntax, so such a source is read anew.
Query* Unexpanded(const Statement& statement) {
  Query* unrewritten = Call([&]() -> Query* {
    const bool searches = AnyNode(statement.query, [](Node* node) {
      const auto* cte = As<CommonTableExpr>(node);
      return IsA(node, CommonTableExpr) && (cte->search_clause || cte->cycle_clause);
    });
    if (!searches) return nullptr;
    auto* raw = Nth<RawStmt>(raw_parser(statement.text, RAW_PARSE_DEFAULT), 0);
    return parse_analyze_fixedparams(raw, statement.text, nullptr, 0, nullptr);
  });
  return unrewritten != nullptr ? unrewritten : WithGuardingViews(statement.query);
}

// A query has no second attempt, so it is careful from the start.
Split SplitForSql(const Statement& statement, SplitRequest request) {
  Query* query = Unexpanded(statement);
  if (!UsesRowOfSubquery(query)) {
    Split split = SplitSource(query, request, Caution::kOnlyJoinedRows);
    if (KeysCanBeGrouped(split)) return split;
  }
  request.why_whole = "its parts cannot be written in SQL";
  return SplitSource(query, request, Caution::kOnlyJoinedRows);
}

JoinTree TreeOf(const Split& split) {
  std::vector<double> sizes;
  for (const InputQuery* input : split.inputs) {
    const Statement own = ParseGenerated(SqlOf(input->query));
    sizes.push_back(Plan(own.query, own.text, 0)->planTree->plan_rows);
  }
  return split.Tree(sizes);
}

}  // namespace

CofactorQuery WriteCofactorQuery(const Statement& statement, const CofactorRequest& request) {
  Draft draft{request, SplitForSql(statement, request.split)};
  draft.tree = TreeOf(draft.split);
  AddJoinSteps(draft);
  AddTermSteps(draft);
  AddSumSteps(draft);
  std::vector<std::string> texts(draft.steps.size());
  std::ranges::transform(draft.steps, texts.begin(), &CofactorStep::text);
  return {Sql(kQuery, {{"steps", Joined(texts, ",\n")}}), std::move(draft.steps),
          std::move(draft.refusals)};
}

}  // namespace ufl::pg
