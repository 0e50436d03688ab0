// The steps that find the rows of the join by their keys, and only then compute their values.

#include "pg/backend/lists.h"
#include "pg/query/cofactors/sql/draft.h"
#include "pg/query/cofactors/sql/value_sql.h"
#include "pg/query/split/deparse.h"

extern "C" {
#include <catalog/pg_collation.h>
}

namespace ufl::pg {
namespace {

// OFFSET 0 keeps the planner from computing the query's outputs before its joins have dropped rows.
// The series adds the padding of an outer join, as id 0. Even an empty one makes the planner
// expect 1,000 rows, so that an input which it underestimates is not joined by nested loops.
constexpr const char* kRows = R"(rows_{n} AS MATERIALIZED (
  SELECT r.*{child_ids}, CASE WHEN {passes} THEN {count} ELSE 0 END AS n
  FROM (SELECT r.*, CASE WHEN r.present THEN {id} ELSE 0::@int8 END AS id
    FROM (SELECT r.*{keys}
      FROM (SELECT true AS present, r.* FROM (
{query}
      ) r OFFSET 0) r FULL JOIN @generate_series(1::@numeric, {padding}) padding ON false) r) r{lookups}))";

constexpr const char* kKeys = R"(keys_{n} AS MATERIALIZED (
  SELECT {keys}, @sum(r.n) AS n FROM rows_{n} r GROUP BY {keys}))";

// OFFSET 0 keeps the planner from repeating an expression wherever its value is used.
constexpr const char* kJoined = R"(joined_{n} AS MATERIALIZED (
  SELECT {id} AS id{child_ids}, r.n{values}
  FROM (SELECT r.*{floats}
    FROM (SELECT r.id{child_ids}, r.n{expressions}
      FROM rows_{n} r WHERE r.n <> 0{reached} OFFSET 0) r OFFSET 0) r))";

const Equality& EqualityOfKey(const Draft& draft, size_t node, size_t key) {
  return draft.split
      .equalities[list_nth_int(draft.InputOf(node).key_classes, static_cast<int>(key))];
}

// In the collation of the join, so that grouping agrees with it.
std::string KeySql(const Draft& draft, size_t node, size_t key) {
  const Node* expression = Nth<Node>(draft.InputOf(node).keys, key);
  std::string text = SqlOf(draft.InputOf(node), expression);
  if (!Call([&] { return type_is_collatable(exprType(expression)); })) return text;
  const Oid given = EqualityOfKey(draft, node, key).collation;
  return "(" + text + ") " + CollateClauseFor(OidIsValid(given) ? given : C_COLLATION_OID);
}

std::string Lookup(const Draft& draft, size_t child) {
  const JoinNode& node = draft.tree[child];
  std::string text = Sql("\n  LEFT JOIN keys_{c} ON keys_{c}.id <> 0", {{"c", child}});
  for (size_t k = 0; k < node.key.size(); ++k) {
    text += Sql(" AND r.k{outer} {equals} keys_{c}.k{own}",
                {{"outer", node.parent_key[k]},
                 {"equals", OperatorSql(EqualityOfKey(draft, child, node.key[k]).operator_id)},
                 {"c", child},
                 {"own", node.key[k]}});
  }
  return text;
}

void AddRows(Draft& draft, size_t node) {
  const InputQuery& input = draft.InputOf(node);
  std::string keys;
  for (size_t k = 0; k < static_cast<size_t>(list_length(input.keys)); ++k)
    keys += Sql(", {key} AS k{k}", {{"key", KeySql(draft, node, k)}, {"k", k}});
  std::string passes = "true";
  for (const Node* filter : Each<Node>(input.late_filters))
    passes += " AND " + SqlOf(input, filter);

  std::string lookups;
  std::string child_ids;
  std::string count = Sql("1::@numeric");
  for (const size_t child : draft.tree[node].children) {
    const JoinKind kind = draft.tree[child].kind;
    lookups += Lookup(draft, child);
    if (draft.tree[child].IsFilter()) {
      passes += Sql(" AND keys_{c}.id IS {test}",
                    {{"c", child}, {"test", kind == JoinKind::kSemi ? "NOT NULL" : "NULL"}});
      continue;
    }
    child_ids += Sql(", COALESCE(keys_{c}.id, 0) AS j{c}", {{"c", child}});
    count += Sql(kind == JoinKind::kLeft
                     ? " * COALESCE(keys_{c}.n, (SELECT k.n FROM keys_{c} k WHERE k.id = 0))"
                     : " * COALESCE(keys_{c}.n, 0)",
                 {{"c", child}});
  }

  std::vector<std::string> own;
  for (const size_t k : draft.tree[node].key) own.push_back(Sql("r.k{k}", {{"k", k}}));
  const std::string id =
      own.empty() ? "1"
                  : Sql("@dense_rank() OVER (ORDER BY {keys})", {{"keys", Joined(own, ", ")}});
  draft.Add(kRows, {{"n", node},
                    {"child_ids", child_ids},
                    {"passes", passes},
                    {"count", count},
                    {"id", id},
                    {"keys", keys},
                    {"query", SqlOf(input.query)},
                    {"padding", input.kind == JoinKind::kLeft ? "1" : "0"},
                    {"lookups", lookups}});
  own.emplace_back("r.id");
  if (node > 0) draft.Add(kKeys, {{"n", node}, {"keys", Joined(own, ", ")}});
}

// Gathers the floats, which are converted together.
std::string Converted(const Draft& draft, size_t output, std::vector<std::string>& floats) {
  std::string value = Draft::Value(output);
  const Oid type = draft.TypeOf(output);
  const ValueUse use = draft.request.uses[output];
  if (use != ValueUse::kNumber) return use == ValueUse::kLevel ? LevelSql(value, type) : value;
  if (IsFloat(type)) floats.push_back(value);
  value = IsFloat(type) ? Sql("r.floats[{i}]", {{"i", floats.size()}}) : NumberSql(value, type);
  return draft.IsWeight(output) ? Sql("CASE WHEN {x} <> 0 THEN {x} END", {{"x", value}}) : value;
}

void AddJoined(Draft& draft, size_t node) {
  std::string expressions;
  std::string values;
  std::vector<std::string> floats;
  std::vector<std::string> groups;
  for (const size_t output : draft.OutputsOf(node)) {
    const auto named = [&](const std::string& value) {
      return Sql(", {value} AS x{o}", {{"value", value}, {"o", output}});
    };
    expressions += named(SqlOf(draft.InputOf(node), draft.ExpressionOf(output)));
    values += named(Converted(draft, output, floats));
    if (draft.request.uses[output] == ValueUse::kGroup) groups.push_back(Draft::Value(output));
  }
  const std::string reached = Sql(" AND EXISTS (SELECT FROM joined_{p} p WHERE p.j{n} = r.id)",
                                  {{"p", draft.tree[node].parent}, {"n", node}});
  draft.Add(kJoined, {{"n", node},
                      {"id", Sql(groups.empty() ? "r.id" : "@dense_rank() OVER (ORDER BY {groups})",
                                 {{"groups", Joined(groups, ", ")}})},
                      {"child_ids", draft.ChildIds(node)},
                      {"values", values},
                      {"floats", floats.empty() ? "" : ", " + FloatsSql(floats) + " AS floats"},
                      {"expressions", expressions},
                      {"reached", node > 0 ? reached : ""}});
}

void AddGroups(Draft& draft) {
  std::vector<std::string> texts;
  for (const size_t output : draft.request.split.at_root)
    texts.push_back(LevelTextSql(Draft::Value(output), draft.TypeOf(output)));
  draft.Add(texts.empty() ? "groups AS (SELECT 1::@int8 AS id, NULL::@text[] AS key)"
                          : "groups AS (SELECT DISTINCT ON (r.id) r.id, ARRAY[{texts}] AS key "
                            "FROM joined_0 r)",
            {{"texts", Joined(texts, ", ")}});
}

}  // namespace

void AddJoinSteps(Draft& draft) {
  for (size_t node = draft.tree.size(); node-- > 0;) AddRows(draft, node);
  for (const size_t node : draft.Nodes()) AddJoined(draft, node);
  AddGroups(draft);
}

}  // namespace ufl::pg
