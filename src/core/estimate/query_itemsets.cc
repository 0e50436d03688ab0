#include "core/estimate/query_itemsets.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/estimate/itemsets.h"
#include "core/estimate/sample.h"

namespace ufl::estimate {
namespace {

constexpr size_t kMostSampledItemsets = 1024;
constexpr double kMostSampledThreshold = 10;

}  // namespace

std::optional<double> QueryItemsets::Find(uint64_t subset) const {
  const auto found = std::ranges::lower_bound(entries, subset, {}, &Entry::items);
  if (found == entries.end() || found->items != subset) return std::nullopt;
  return found->share;
}

double QueryItemsets::Exactly(uint64_t subset, uint64_t having) const {
  const uint64_t lacking = subset & ~having;
  double share = 0;
  uint64_t added = 0;
  do {
    const double all = Find((subset & having) | added).value_or(0);
    share += std::popcount(added) % 2 == 0 ? all : -all;
    added = (added - lacking) & lacking;
  } while (added != 0);
  return share > 1e-12 ? share : 0;
}

bool ItemsetSource::IsOfItems(const Conjunction& term) const {
  return std::ranges::all_of(term, [&](const Condition& condition) {
    return columns_[condition.column].LiteralOf(condition.values).has_value();
  });
}

std::optional<QueryItemsets> ItemsetSource::Gather(const Conjunction& term) const {
  if (term.size() > QueryItemsets::kMostItems) return std::nullopt;
  return IsOfItems(term) ? FromStored(term) : FromSample(term);
}

QueryItemsets ItemsetSource::FromStored(const Conjunction& term) const {
  constexpr uint32_t kRare = UINT32_MAX;
  struct Asked {
    uint32_t number;
    bool present;
    double share;
    Item item;
  };
  std::vector<Asked> asked;
  asked.reserve(term.size());
  for (const auto& [index, values] : term) {
    const Column& column = columns_[index];
    const auto [cell, present] = *column.LiteralOf(values);
    const Item item{static_cast<uint32_t>(index), cell};
    asked.push_back({stored_.NumberOf(item).value_or(kRare), present,
                     column.ShareBefore(cell + 1) - column.ShareBefore(cell), item});
  }
  std::ranges::sort(asked, {}, &Asked::number);

  QueryItemsets found{.items = static_cast<int>(term.size()), .threshold = stored_.threshold()};
  std::vector<uint32_t> numbers;
  numbers.reserve(term.size());
  for (size_t i = 0; i < asked.size(); ++i) {
    found.present |= uint64_t{asked[i].present} << i;
    found.named.push_back(asked[i].item);
    if (asked[i].number != kRare) numbers.push_back(asked[i].number);
  }
  found.entries.reserve(term.size() * term.size() + 1);
  found.entries.push_back({0, 1});
  stored_.Within(numbers, [&](uint64_t items, double share) {
    found.entries.push_back({items, share});
  });
  for (size_t i = numbers.size(); i < asked.size(); ++i) {
    found.entries.push_back({uint64_t{1} << i, asked[i].share});
  }
  return found;
}

QueryItemsets ItemsetSource::FromSample(const Conjunction& term) const {
  QueryItemsets found{.items = static_cast<int>(term.size()), .entries = {{0, 1}}};
  std::vector<RowBits> items;
  for (const auto& [column, values] : term) {
    const ValueSet cells = values.TouchedCells();
    const double touched = columns_[column].Share(cells);
    found.wanted *= touched > 0 ? columns_[column].Share(values) / touched : 0;
    // The rarer side is the item, as in sparse data.
    const bool present = touched <= 0.5;
    found.present |= uint64_t{present} << items.size();
    items.push_back(
        sample_.Rows(Predicate(column, present ? cells : ~cells), Sample::Cells::kTouched));
  }
  const auto rows = static_cast<double>(sample_.rows());
  const double threshold = std::min(std::ceil(stored_.threshold() * rows), kMostSampledThreshold);
  const MinedItemsets mined =
      MineItemsets(items, static_cast<uint32_t>(threshold), kMostSampledItemsets);
  found.threshold = mined.threshold / rows;
  std::vector<uint64_t> path = {0};
  for (const auto [count, item, size] : mined.nodes) {
    path.resize(size);
    path.push_back(path.back() | uint64_t{1} << item);
    if (size > 1) found.entries.push_back({path.back(), count / rows});
  }
  for (size_t i = 0; i < items.size(); ++i) {
    found.entries.push_back({uint64_t{1} << i, static_cast<double>(CountRows(items[i])) / rows});
  }
  std::ranges::sort(found.entries, {}, &QueryItemsets::Entry::items);
  return found;
}

}  // namespace ufl::estimate
