#include "core/regress/names.h"

#include <algorithm>

#include "core/base/error.h"

namespace ufl {
namespace {

// As the server folds unquoted names: only ASCII letters.
char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::string Trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

[[noreturn]] void RefuseUnknown(std::span<const std::string> columns, const std::string& name,
                                const std::string& option) {
  throw Error(
      ErrorKind::kUndefinedColumn, "column " + Quoted(name) + " in " + option + " does not exist",
      columns.empty() ? "There are no columns." : "The columns are " + ListOfNames(columns) + ".");
}

[[noreturn]] void RefuseAmbiguous(const std::string& name) {
  throw Error(ErrorKind::kAmbiguousColumn, "more than one column is named " + Quoted(name), "",
              "Rename one with AS, or leave them out with exclude.");
}

// A name may hold a colon itself, so this splits where both sides are columns.
Feature FindInteraction(std::span<const std::string> columns, const std::string& pair) {
  const auto side = [&](const std::string& name) {
    return ColumnsNamed(columns, name).empty() ? Trimmed(name) : name;
  };
  const size_t colons = std::ranges::count(pair, ':');
  for (size_t at = pair.find(':'); at != std::string::npos; at = pair.find(':', at + 1)) {
    const std::string a = side(pair.substr(0, at));
    const std::string b = side(pair.substr(at + 1));
    if (colons > 1 && (ColumnsNamed(columns, a).empty() || ColumnsNamed(columns, b).empty()))
      continue;
    Feature feature = {FindColumn(columns, a, "interactions"),
                       FindColumn(columns, b, "interactions")};
    if (feature[0] != feature[1]) return feature;
  }
  throw Error(ErrorKind::kInvalidParameter,
              "interaction " + Quoted(pair) + " is not a pair of different columns", "",
              "Write it as a:b. For a square, select x * x as a column.");
}

}  // namespace

std::vector<size_t> ColumnsNamed(std::span<const std::string> columns, const std::string& name) {
  std::vector<size_t> exact;
  std::vector<size_t> folded;
  for (size_t c = 0; c < columns.size(); ++c) {
    if (columns[c] == name) exact.push_back(c);
    if (std::ranges::equal(columns[c], name, {}, Lower, Lower)) folded.push_back(c);
  }
  return exact.empty() ? folded : exact;
}

size_t FindColumn(std::span<const std::string> columns, const std::string& name,
                  const std::string& option) {
  const std::vector<size_t> found = ColumnsNamed(columns, name);
  if (found.empty()) RefuseUnknown(columns, name, option);
  if (found.size() > 1) RefuseAmbiguous(name);
  return found[0];
}

ChosenFeatures ChooseFeatures(std::span<const std::string> columns, const FeatureOptions& options,
                              std::span<const size_t> reserved) {
  ChosenFeatures chosen{.excluded = std::vector<bool>(columns.size())};
  if (options.label) chosen.label = FindColumn(columns, *options.label, "label");
  for (const std::string& name : options.exclude) {
    const std::vector<size_t> found = ColumnsNamed(columns, name);
    if (found.empty()) RefuseUnknown(columns, name, "exclude");
    // Columns of one name go together, as the keys of a SELECT * over a join do.
    if (columns[found.front()] != columns[found.back()]) RefuseAmbiguous(name);
    for (const size_t column : found) chosen.excluded[column] = true;
  }

  const auto add = [&](const Feature& feature) {
    if (chosen.label && std::ranges::count(feature, *chosen.label) > 0) {
      throw Error(ErrorKind::kInvalidParameter,
                  "the label " + Quoted(*options.label) + " cannot also be a feature");
    }
    if (!FindFeature(chosen.features, feature)) chosen.features.push_back(feature);
  };
  if (options.features) {
    for (const std::string& name : *options.features) {
      const size_t column = FindColumn(columns, name, options.label ? "features" : "columns");
      if (!chosen.excluded[column]) add({column});
    }
  } else {
    for (size_t c = 0; c < columns.size(); ++c) {
      if (chosen.excluded[c] || c == chosen.label || std::ranges::count(reserved, c) > 0) continue;
      if (std::ranges::count(columns, columns[c]) > 1) RefuseAmbiguous(columns[c]);
      chosen.features.push_back({c});
    }
  }
  for (const std::string& pair : options.interactions) add(FindInteraction(columns, pair));
  return chosen;
}

std::vector<std::string> ColumnNames(const CofactorMatrix& matrix) {
  std::vector<std::string> names(matrix.columns.size());
  std::ranges::transform(matrix.columns, names.begin(), &Column::name);
  return names;
}

std::optional<size_t> FindFeature(std::span<const Feature> features, const Feature& sought) {
  for (size_t f = 0; f < features.size(); ++f) {
    if (std::ranges::is_permutation(features[f], sought)) return f;
  }
  return std::nullopt;
}

std::string ListOfNames(std::span<const std::string> names) {
  const size_t shown = names.size() > 21 ? 20 : names.size();
  std::string list;
  for (size_t i = 0; i < shown; ++i) {
    if (i > 0) list += i + 1 == names.size() ? " and " : ", ";
    list += Quoted(names[i]);
  }
  return shown == names.size() ? list
                               : list + " and " + std::to_string(names.size() - shown) + " more";
}

}  // namespace ufl
