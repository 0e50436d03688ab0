#include "pg/query/cofactors/sql/draft.h"

#include <algorithm>

#include "pg/backend/lists.h"

namespace ufl::pg {
namespace {

std::vector<size_t> PositionsWhere(size_t count, FunctionRef<bool(size_t)> test) {
  std::vector<size_t> positions;
  for (size_t position = 0; position < count; ++position) {
    if (test(position)) positions.push_back(position);
  }
  return positions;
}

}  // namespace

void Draft::Add(std::string_view pattern, std::initializer_list<SqlPart> parts) {
  CofactorStep& step = steps.emplace_back(CofactorStep{.text = Sql(pattern, parts)});
  const auto* named = std::ranges::find(parts, std::string_view("n"), &SqlPart::name);
  if (named == parts.end()) return;
  const size_t node = std::stoul(named->text);
  step.input = tree[node].name;
  if (node > 0) step.parent = tree[tree[node].parent].name;
}

std::vector<size_t> Draft::Nodes() const {
  return PositionsWhere(tree.size(), [&](size_t node) { return !tree[node].IsFilter(); });
}

std::vector<size_t> Draft::ChildrenOf(size_t node) const {
  std::vector<size_t> children = tree[node].children;
  std::erase_if(children, [&](size_t child) { return tree[child].IsFilter(); });
  return children;
}

std::vector<size_t> Draft::OutputsOf(size_t node) const {
  return PositionsWhere(split.places.size(), [&](size_t output) {
    return split.places[output].input == tree[node].input;
  });
}

std::vector<size_t> Draft::FeaturesOf(size_t node) const {
  return PositionsWhere(request.shape.features.size(), [&](size_t feature) {
    return split.places[request.shape.features[feature][0]].input == tree[node].input;
  });
}

Node* Draft::ExpressionOf(size_t output) const {
  const Place place = split.places[output];
  return Nth<Node>(split.inputs[place.input]->values, place.position);
}

Oid Draft::TypeOf(size_t output) const {
  const Node* expression = ExpressionOf(output);
  return Call([&] { return getBaseType(exprType(expression)); });
}

std::string Draft::ChildIds(size_t node) const {
  std::string ids;
  for (const size_t child : ChildrenOf(node)) ids += Sql(", r.j{c}", {{"c", child}});
  return ids;
}

}  // namespace ufl::pg
