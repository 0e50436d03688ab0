#include "pg/catalog/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "core/base/error.h"

namespace ufl::pg {
namespace {

constexpr size_t kLeastBudget = 16 << 10;
constexpr size_t kMostBudget = 32 << 20;

void Require(bool condition, const std::string& message) {
  if (!condition) throw Error(ErrorKind::kInvalidParameter, message);
}

template <class Number>
Number ParseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  Require(error == std::errc() && end == text.end(), "invalid number " + Quoted(text));
  return number;
}

template <class Number>
void Append(std::string& text, std::string_view name, Number number) {
  std::array<char, 32> digits{};
  text.append(text.empty() ? "" : " ").append(name).append("=");
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

void CheckOptions(const estimate::LearnOptions& options) {
  Require(options.budget >= kLeastBudget && options.budget <= kMostBudget,
          "budget must be between 16kB and 32MB");
  const double fraction = options.sample_fraction.value_or(1);
  Require(fraction > 0 && fraction <= 1, "sample_fraction must be above 0 and at most 1");
  const size_t clusters = options.clusters.value_or(1);
  Require(clusters >= 1 && clusters <= estimate::kMostClusters,
          "clusters must be between 1 and " + std::to_string(estimate::kMostClusters));
  const size_t support = options.min_support.value_or(1);
  Require(support >= 1 && support <= INT32_MAX, "min_support must be at least 1");
}

std::string FormatOptions(const TableOptions& options) {
  std::string text;
  if (options.budget != estimate::LearnOptions().budget) Append(text, "budget", options.budget);
  if (options.sample_fraction) Append(text, "sample_fraction", *options.sample_fraction);
  if (options.clusters) Append(text, "clusters", *options.clusters);
  if (options.min_support) Append(text, "min_support", *options.min_support);
  if (!options.planner) Append(text, "planner", 0);
  for (const std::string& join : options.joins) text += (text.empty() ? "join=" : " join=") + join;
  return text;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin) parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

bool AllowsPlanner(const std::string& text) {
  return (" " + text + " ").find(" planner=0 ") == std::string::npos;
}

std::vector<std::string> JoinWords(const std::string& text) {
  std::vector<std::string> joins;
  for (const std::string& word : Split(text, ' ')) {
    if (word.starts_with("join=")) joins.push_back(word.substr(word.find('=') + 1));
  }
  return joins;
}

TableOptions ParseOptions(const std::string& text) {
  TableOptions options;
  for (const std::string& word : Split(text, ' ')) {
    const std::string name = word.substr(0, word.find('='));
    const std::string value = word.substr(word.find('=') + 1);
    if (name == "budget") {
      options.budget = ParseNumber<size_t>(value);
    } else if (name == "sample_fraction") {
      options.sample_fraction = ParseNumber<double>(value);
    } else if (name == "planner") {
      options.planner = AllowsPlanner(word);
    } else if (name == "join") {
      options.joins.push_back(value);
    } else if (name == "min_support") {
      options.min_support = ParseNumber<size_t>(value);
    } else {
      Require(name == "clusters", "unknown option " + Quoted(name) + " in the table's marker");
      options.clusters = ParseNumber<size_t>(value);
    }
  }
  CheckOptions(options);
  return options;
}

}  // namespace ufl::pg
