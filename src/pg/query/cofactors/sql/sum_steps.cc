// The steps that sum. As in the engine, a node multiplies its own terms by one another, and by the
// sums, for each of its keys, of the terms of all nodes before it.

#include <algorithm>
#include <ranges>

#include "pg/query/cofactors/sql/draft.h"

namespace ufl::pg {
namespace {

// By key: the sums of the node's own terms, and of those of its whole subtree.
constexpr const char* kOwn = R"(own_{n} AS MATERIALIZED (
  SELECT r.id, r.term, @sum(r.w * r.x) AS x
  FROM (SELECT r.id, r.w, @unnest(r.terms) AS term, @unnest(r.vals) AS x FROM complete_{n} r) r
  GROUP BY 1, 2))";

constexpr const char* kBelow = R"(below_{n} AS MATERIALIZED (
  SELECT r.id, r.term, r.x FROM own_{n} r{children}))";

constexpr const char* kBelowChild = R"(
  UNION ALL SELECT l.parent, b.term, @sum(l.w * b.x)
  FROM links_{c} l JOIN below_{c} b ON b.id = l.id GROUP BY 1, 2)";

// By group and key: the sums of the terms before the node, over the join without its subtree.
constexpr const char* kRootBefore =
    "before_{n} AS (SELECT o.g, o.id, 0::@int8 AS term, o.w AS x FROM outside_{n} o)";

constexpr const char* kBefore = R"(before_{n} AS MATERIALIZED (
  SELECT b.g, l.id, b.term, @sum(l.w * b.x) AS x
  FROM links_{n} l JOIN before_{p} b ON b.id = l.parent GROUP BY 1, 2, 3
  UNION ALL SELECT r.g, r.id, r.term, @sum(r.w * r.x)
  FROM (SELECT r.g, r.j{n} AS id, r.total / r.w{n} AS w, @unnest(r.terms) AS term, @unnest(r.vals) AS x
    FROM used_{p} r) r
  GROUP BY 1, 2, 3{siblings}))";

constexpr const char* kBeforeSibling = R"(
  UNION ALL SELECT r.g, r.id, b.term, @sum(r.w * b.x)
  FROM (SELECT r.g, r.j{n} AS id, r.j{s} AS sibling, @sum(r.total / r.w{n} / r.w{s}) AS w
    FROM used_{p} r GROUP BY 1, 2, 3) r
  JOIN below_{s} b ON b.id = r.sibling GROUP BY 1, 2, 3)";

constexpr const char* kProducts = R"(
  UNION ALL SELECT b.g, o.term, b.term, @sum(o.x * b.x)
  FROM own_{n} o JOIN before_{n} b ON b.id = o.id GROUP BY 1, 2, 3
  UNION ALL SELECT r.g, r.i, r.j, @sum(r.x * r.y)
  FROM (SELECT r.g, r.i, r.x, @unnest(r.terms[:r.place]) AS j, @unnest(r.vals[:r.place]) AS y
    FROM (SELECT r.g, r.terms, r.vals, @generate_series(1, {count}) AS place,
        @unnest(r.terms) AS i, r.total * @unnest(r.vals) AS x
      FROM used_{n} r OFFSET 0) r) r
  GROUP BY 1, 2, 3)";

constexpr const char* kSums = R"(sums (g, i, j, x) AS MATERIALIZED (
  SELECT r.id, 0::@int8, 0::@int8, r.w FROM totals_0 r
  UNION ALL SELECT r.id, '{joined}', NULL, @sum(r.n) FROM joined_0 r GROUP BY 1
  UNION ALL SELECT r.id, '{used}', NULL, r.n FROM totals_0 r{more}))";

constexpr const char* kMissing = R"(
  UNION ALL SELECT g.id, r.i, NULL, r.x
  FROM (SELECT @unnest(ARRAY[{ids}]::@int8[]) AS i, @unnest(ARRAY[{counts}]) AS x FROM joined_{n} r) r
  JOIN groups g ON r.x > 0)";

constexpr const char* kLogWeights = R"(
  UNION ALL SELECT r.g, '{id}', NULL,
    @sum(r.total / {x} * @ln({x}::@float8)::@numeric) FROM used_{n} r GROUP BY 1)";

bool HasTermsBelow(const Draft& draft, size_t node) {
  return !draft.FeaturesOf(node).empty() ||
         std::ranges::any_of(draft.ChildrenOf(node),
                             [&](size_t child) { return HasTermsBelow(draft, child); });
}

void AddBelow(Draft& draft, size_t node) {
  draft.Add(kOwn, {{"n", node}});
  std::string children;
  for (const size_t child : draft.ChildrenOf(node)) {
    if (HasTermsBelow(draft, child)) children += Sql(kBelowChild, {{"c", child}});
  }
  if (node > 0) draft.Add(kBelow, {{"n", node}, {"children", children}});
}

void AddBefore(Draft& draft, size_t node) {
  if (node == 0) return draft.Add(kRootBefore, {{"n", node}});
  const size_t parent = draft.tree[node].parent;
  std::string siblings;
  for (const size_t sibling : draft.ChildrenOf(parent)) {
    if (sibling < node && HasTermsBelow(draft, sibling))
      siblings += Sql(kBeforeSibling, {{"n", node}, {"p", parent}, {"s", sibling}});
  }
  draft.Add(kBefore, {{"n", node}, {"p", parent}, {"siblings", siblings}});
}

std::string Tallies(const Draft& draft, size_t node) {
  std::string tallies;
  std::vector<std::string> ids;
  std::vector<std::string> counts;
  for (const size_t output : draft.OutputsOf(node)) {
    if (draft.request.uses[output] == ValueUse::kGroup) continue;
    const std::string value = Draft::Value(output);
    ids.push_back(Literal(std::to_string(TallyId::kMissing - static_cast<int64_t>(output))));
    counts.push_back(Sql("@count(*) - @count({x})", {{"x", value}}));
    if (!draft.IsWeight(output)) continue;
    tallies =
        Sql(kLogWeights, {{"id", std::to_string(TallyId::kLogWeights)}, {"x", value}, {"n", node}});
  }
  if (ids.empty()) return tallies;
  return tallies +
         Sql(kMissing, {{"ids", Joined(ids, ", ")}, {"counts", Joined(counts, ", ")}, {"n", node}});
}

}  // namespace

void AddSumSteps(Draft& draft) {
  std::vector<size_t> nodes = draft.Nodes();
  std::string more;
  for (const size_t node : nodes) more += Tallies(draft, node);
  std::erase_if(nodes, [&](size_t node) { return !HasTermsBelow(draft, node); });
  for (const size_t node : nodes | std::views::reverse) AddBelow(draft, node);
  for (const size_t node : nodes) {
    AddBefore(draft, node);
    const size_t count = draft.FeaturesOf(node).size();
    if (count > 0) more += Sql(kProducts, {{"n", node}, {"count", count}});
  }
  draft.Add(kSums, {{"joined", std::to_string(TallyId::kRowsJoined)},
                    {"used", std::to_string(TallyId::kRowsUsed)},
                    {"more", more}});
}

}  // namespace ufl::pg
