#include "pg/query/cofactors/request.h"

#include <algorithm>
#include <numeric>

#include "core/regress/design.h"
#include "pg/backend/lists.h"
#include "pg/query/units.h"

namespace ufl::pg {
namespace {

Oid BaseType(const SourceColumn& column) {
  return Call([&] { return getBaseType(column.type); });
}

std::string Described(const SourceColumn& column) {
  return "column " + Quoted(column.name) + " of type " +
         Call([&] { return format_type_be(column.type); });
}

Column ColumnFor(const SourceColumn& column, bool categorical) {
  const Oid type = BaseType(column);
  if (categorical || IsCategoricalByDefault(type))
    return CategoricalColumn(column.name, type, column.collation);
  if (const auto kind = NumberKindOf(type))
    return {.name = column.name, .kind = *kind, .unit = UnitOf(type)};
  throw Error(ErrorKind::kWrongType, Described(column) + " is neither a number nor a category", "",
              "Leave it out with exclude, name it in categorical, or select a number from it.");
}

std::vector<size_t> FindAll(std::span<const std::string> columns,
                            std::span<const std::string> names, const char* option) {
  std::vector<size_t> found;
  for (const std::string& name : names) {
    const size_t column = FindColumn(columns, name, option);
    if (std::ranges::count(found, column) == 0) found.push_back(column);
  }
  return found;
}

}  // namespace

std::vector<SourceColumn> ColumnsOf(const Query* query) {
  std::vector<SourceColumn> columns;
  for (const auto* target : Each<TargetEntry>(query->targetList)) {
    if (target->resjunk) continue;
    const Node* value = As<Node>(target->expr);
    columns.push_back({target->resname, Call([&] { return exprType(value); }),
                       Call([&] { return exprCollation(value); })});
  }
  return columns;
}

CofactorRequest::CofactorRequest(std::span<const SourceColumn> columns,
                                 const CofactorOptions& options)
    : folds(options.folds) {
  if (options.fold_row.size() > columns.size())
    throw Error(ErrorKind::kInvalidParameter, "the source lacks the columns that choose its folds");
  std::vector<std::string> names(columns.size() - options.fold_row.size());
  std::ranges::transform(columns.first(names.size()), names.begin(), &SourceColumn::name);
  const std::vector<size_t> categorical = FindAll(names, options.categorical, "categorical");
  const std::vector<size_t> group_by = FindAll(names, options.group_by, "group_by");
  std::vector<size_t> reserved = group_by;
  const auto reserve = [&](const std::optional<std::string>& name, const char* option) {
    return name ? reserved.emplace_back(FindColumn(names, *name, option)) : SIZE_MAX;
  };
  const size_t weights = reserve(options.weights, "weights");
  const size_t cluster_by = reserve(options.cluster_by, "cluster_by");
  std::vector<size_t> fold_columns(options.fold_row.size());
  std::iota(fold_columns.begin(), fold_columns.end(), names.size());
  if (options.fold_by) fold_columns = {reserve(options.fold_by, "fold_by")};
  ChosenFeatures chosen = ChooseFeatures(names, options.features, reserved);
  if (chosen.label) chosen.features.insert(chosen.features.begin(), Feature{*chosen.label});

  const auto want = [&](size_t column, ValueUse use) {
    split.outputs.push_back(column);
    uses.push_back(use);
    return uses.size() - 1;
  };
  const auto add_column = [&](size_t column, bool as_levels) -> size_t {
    const auto found = std::ranges::find(split.outputs, column);
    if (found != split.outputs.end()) return found - split.outputs.begin();
    const Column& added = shape.columns.emplace_back(ColumnFor(columns[column], as_levels));
    return want(column, added.IsCategorical() ? ValueUse::kLevel : ValueUse::kNumber);
  };
  for (Feature& feature : chosen.features) {
    for (size_t& column : feature)
      column = add_column(column, std::ranges::count(categorical, column) > 0);
    if (feature.size() > 1) split.together.push_back(feature);
  }
  shape.features = std::move(chosen.features);
  if (chosen.label) CheckLabel(shape.columns.front());
  // As a column without a feature, it adds no term but drops the rows that lack it.
  if (options.cluster_by) cluster = add_column(cluster_by, true);

  if (options.weights) {
    if (!NumberKindOf(BaseType(columns[weights])))
      throw Error(ErrorKind::kWrongType, Described(columns[weights]) + " cannot hold weights");
    shape.weights = names[weights];
    want(weights, ValueUse::kNumber);
  }
  if (cluster) {
    if (uses[*cluster] != ValueUse::kLevel) cluster = want(cluster_by, ValueUse::kGroup);
    split.at_root.push_back(*cluster);
  }
  for (const size_t column : fold_columns) {
    const bool is_number = NumberKindOf(BaseType(columns[column])).has_value();
    // What cannot be a level cannot be hashed.
    shape.fold_by.push_back(ColumnFor(columns[column], !is_number).name);
    fold_by.push_back(want(column, is_number ? ValueUse::kNumber : ValueUse::kHash));
    split.at_root.push_back(fold_by.back());
  }
  for (const size_t column : group_by) {
    group_columns.push_back(ColumnFor(columns[column], true));
    split.at_root.push_back(split.outputs.size());
    want(column, ValueUse::kGroup);
  }
}

CofactorSpec CofactorRequest::SpecAt(std::span<const Place> places) const {
  const auto own = places.first(shape.columns.size());
  const auto groups = places.last(group_columns.size());
  CofactorSpec spec{.shape = shape,
                    .places = {own.begin(), own.end()},
                    .group_by = {groups.begin(), groups.end()},
                    .max_terms = static_cast<size_t>(settings.max_terms),
                    .folds = folds};
  for (const size_t output : fold_by) spec.fold_by.push_back(places[output]);
  if (!shape.weights.empty()) spec.weight = places[own.size()];
  return spec;
}

}  // namespace ufl::pg
