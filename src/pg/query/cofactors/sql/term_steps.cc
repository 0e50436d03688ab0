// The steps that find the rows which a fit uses, their weights, their terms and their faults.

#include <ranges>

#include "core/regress/refusals.h"
#include "pg/query/cofactors/sql/draft.h"
#include "pg/query/cofactors/sql/value_sql.h"

namespace ufl::pg {
namespace {

// COALESCE hides the tests from the planner, which would expect each to drop some rows.
constexpr const char* kComplete = R"(complete_{n} AS MATERIALIZED (
  SELECT r.id{child_ids}{kept}, {count} AS n, {weight} AS w,
    ARRAY[{terms}]::@int8[] AS terms, ARRAY[{values}]::@numeric[] AS vals,
    CASE{faults} WHEN false THEN NULL END AS fault
  FROM joined_{n} r{totals}
  WHERE COALESCE({complete}, false)),
totals_{n} AS MATERIALIZED (
  SELECT r.id, @sum(r.n) AS n, @sum(r.w) AS w FROM complete_{n} r GROUP BY r.id))";

constexpr const char* kRootOutside =
    "outside_{n} AS (SELECT r.id AS g, r.id, 1::@numeric AS w FROM totals_{n} r)";

// Dividing a product by one of its factors is exact.
constexpr const char* kOutside = R"(links_{n} AS MATERIALIZED (
  SELECT r.id AS parent, r.j{n} AS id, @sum(r.w / r.w{n}) AS w FROM complete_{p} r GROUP BY 1, 2),
outside_{n} AS MATERIALIZED (
  SELECT o.g, l.id, @sum(o.w * l.w) AS w
  FROM links_{n} l JOIN outside_{p} o ON o.id = l.parent GROUP BY 1, 2))";

constexpr const char* kUsed = R"(used_{n} AS MATERIALIZED (
  SELECT o.g, r.*, r.w * o.w AS total FROM complete_{n} r JOIN outside_{n} o ON o.id = r.id))";

constexpr const char* kSparseTerms = R"((SELECT DISTINCT ON (r.terms[{i}])
    r.terms[{i}], @concat({name}), {feature}, ARRAY[{levels}] FROM used_{n} r))";

constexpr const char* kTooManyTerms = R"((SELECT CASE{messages} END
    FROM terms t WHERE t.levels IS NOT NULL AND (SELECT @count(u.feature) FROM terms u) > {most}
    GROUP BY t.feature ORDER BY @count(*) DESC, t.feature LIMIT 1))";

constexpr const char* kIsInfinite = " WHEN @abs({x}) > 1.7976931348623158e308 THEN {message}";

bool IsLevel(const Draft& draft, size_t output) {
  return draft.request.uses[output] == ValueUse::kLevel;
}

// A sparse feature has an id for each combination of its levels.
std::string TermId(const Draft& draft, size_t feature) {
  const CofactorMatrix& shape = draft.request.shape;
  std::vector<std::string> levels;
  for (const size_t column : shape.features[feature]) {
    if (IsLevel(draft, column)) levels.push_back(Draft::Value(column));
  }
  return Sql(
      levels.empty() ? "{own}" : "@dense_rank() OVER (ORDER BY {levels}) * {all} + {own}",
      {{"levels", Joined(levels, ", ")}, {"all", shape.features.size()}, {"own", feature + 1}});
}

std::string TermValue(const Draft& draft, size_t feature) {
  std::vector<std::string> numbers;
  for (const size_t column : draft.request.shape.features[feature]) {
    if (!IsLevel(draft, column)) numbers.push_back(Draft::Value(column));
  }
  return numbers.empty() ? "1" : Joined(numbers, Sql(" * "));
}

std::string Faults(Draft& draft, size_t output) {
  const CofactorMatrix& shape = draft.request.shape;
  const auto when = [&](const char* pattern, const Error& error) {
    return Sql(pattern, {{"x", Draft::Value(output)}, {"message", draft.Refusal(error)}});
  };
  if (!draft.IsWeight(output)) return when(kIsInfinite, InfiniteValue(shape.columns[output].name));
  return when(" WHEN {x} < 0 THEN {message}", NegativeWeight(shape.weights)) +
         when(kIsInfinite, InfiniteValue(shape.weights));
}

void AddComplete(Draft& draft, size_t node) {
  std::string kept;
  std::string faults;
  std::string complete = "true";
  std::string count = Sql("1::@numeric");
  std::string weight = count;
  for (const size_t output : draft.OutputsOf(node)) {
    if (draft.request.uses[output] == ValueUse::kGroup) continue;
    const std::string value = Draft::Value(output);
    complete += " AND " + value + " IS NOT NULL";
    if (!IsLevel(draft, output)) faults += Faults(draft, output);
    if (IsLevel(draft, output) || draft.IsWeight(output)) kept += ", " + value;
    // A bad weight must not cancel or swamp the others before it is known whether its row is used.
    if (draft.IsWeight(output))
      weight = Sql("CASE WHEN {x} > 0 AND {x} < 'Infinity' THEN {x} ELSE 1 END", {{"x", value}});
  }
  std::string totals;
  for (const size_t child : draft.ChildrenOf(node)) {
    totals += Sql(" JOIN totals_{c} ON totals_{c}.id = r.j{c}", {{"c", child}});
    kept += Sql(", totals_{c}.w AS w{c}", {{"c", child}});
    count += Sql(" * totals_{c}.n", {{"c", child}});
    weight += Sql(" * totals_{c}.w", {{"c", child}});
  }
  std::vector<std::string> terms;
  std::vector<std::string> values;
  for (const size_t feature : draft.FeaturesOf(node)) {
    terms.push_back(TermId(draft, feature));
    values.push_back(TermValue(draft, feature));
  }
  draft.Add(kComplete, {{"n", node},
                        {"child_ids", draft.ChildIds(node)},
                        {"kept", kept},
                        {"count", count},
                        {"weight", weight},
                        {"terms", Joined(terms, ", ")},
                        {"values", Joined(values, ", ")},
                        {"faults", faults},
                        {"totals", totals},
                        {"complete", complete}});
}

// `position` is the feature's among those of its node, from 1.
std::string SparseTerms(const Draft& draft, size_t node, size_t feature, size_t position) {
  std::vector<std::string> name;
  std::vector<std::string> levels;
  for (const size_t column : draft.request.shape.features[feature]) {
    const bool level = IsLevel(draft, column);
    name.push_back(Literal((name.empty() ? "" : ":") + draft.request.shape.columns[column].name +
                           (level ? "=" : "")));
    levels.push_back(level ? LevelTextSql(Draft::Value(column), draft.TypeOf(column)) : "NULL");
    if (level) name.push_back(levels.back());
  }
  return Sql(kSparseTerms, {{"i", position},
                            {"name", Joined(name, ", ")},
                            {"feature", feature},
                            {"levels", Joined(levels, ", ")},
                            {"n", node}});
}

void AddTerms(Draft& draft) {
  const CofactorMatrix& shape = draft.request.shape;
  std::vector<std::string> fixed;
  const auto add = [&](int64_t id, const std::string& name, const std::string& feature) {
    fixed.push_back(
        Sql("('{id}'::@int8, {name}, {feature}::@int4, NULL::@text[])",
            {{"id", std::to_string(id)}, {"name", Literal(name)}, {"feature", feature}}));
  };
  add(0, kInterceptName, "NULL");
  add(TallyId::kRowsJoined, "(rows of the join)", "NULL");
  add(TallyId::kRowsUsed, "(rows used)", "NULL");
  add(TallyId::kLogWeights, "(log weights)", "NULL");
  for (size_t c = 0; c < shape.columns.size() + (shape.weights.empty() ? 0 : 1); ++c) {
    add(TallyId::kMissing - static_cast<int64_t>(c),
        "(missing " + (draft.IsWeight(c) ? shape.weights : shape.columns[c].name) + ")", "NULL");
  }
  std::string sparse;
  for (const size_t node : draft.Nodes()) {
    size_t position = 0;
    for (const size_t feature : draft.FeaturesOf(node)) {
      ++position;
      if (shape.IsSparse(feature)) {
        sparse += "\n  UNION ALL " + SparseTerms(draft, node, feature, position);
      } else {
        add(static_cast<int64_t>(feature + 1), shape.FeatureName(feature), std::to_string(feature));
      }
    }
  }
  draft.Add("terms (id, name, feature, levels) AS MATERIALIZED (\n  VALUES {fixed}{sparse})",
            {{"fixed", Joined(fixed, ",\n    ")}, {"sparse", sparse}});
}

void AddFault(Draft& draft) {
  const CofactorMatrix& shape = draft.request.shape;
  const auto most = static_cast<size_t>(settings.max_terms);
  std::vector<std::string> searches;
  for (const size_t node : draft.Nodes())
    searches.push_back(
        Sql("SELECT r.fault FROM used_{n} r WHERE r.fault IS NOT NULL", {{"n", node}}));
  std::string messages;
  size_t dense = 0;
  for (size_t feature = 0; feature < shape.features.size(); ++feature) {
    if (!shape.IsSparse(feature)) {
      if (++dense > most) throw TooManyNumericTerms(most);
      continue;
    }
    messages +=
        Sql(" WHEN t.feature = {f} THEN {message}",
            {{"f", feature}, {"message", draft.Refusal(TooManyLevels(shape, feature, most))}});
  }
  if (!messages.empty())
    searches.push_back(Sql(kTooManyTerms, {{"messages", messages}, {"most", most}}));
  draft.Add("fault AS MATERIALIZED (\n  {searches}\n  LIMIT 1)",
            {{"searches", Joined(searches, "\n  UNION ALL ")}});
}

}  // namespace

void AddTermSteps(Draft& draft) {
  const std::vector<size_t> nodes = draft.Nodes();
  for (const size_t node : nodes | std::views::reverse) AddComplete(draft, node);
  for (const size_t node : nodes) {
    draft.Add(node == 0 ? kRootOutside : kOutside, {{"n", node}, {"p", draft.tree[node].parent}});
    draft.Add(kUsed, {{"n", node}});
  }
  AddTerms(draft);
  AddFault(draft);
}

}  // namespace ufl::pg
