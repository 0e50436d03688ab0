#include "core/estimate/itemsets.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "core/base/interrupt.h"
#include "core/estimate/bit_stream.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

constexpr size_t kMostItems = 1536;
// Of the items' bitsets.
constexpr size_t kMostBits = 512 << 20;
// The subsets of a larger itemset would be more than any budget holds.
constexpr size_t kLargestItemset = 32;

int CountOrder(uint32_t threshold) { return static_cast<int>(std::bit_width(threshold / 4)); }

struct Candidate {
  Item item;
  size_t rows;
};

std::vector<Candidate> ItemsOf(const CodedTable& table) {
  std::vector<Candidate> all;
  uint32_t column = 0;
  for (; column < table.columns.size(); ++column) {
    const Column cells = table.columns[column].View();
    for (uint32_t cell = 0; cell < cells.cells(); ++cell) {
      if (cells.IsItem(cell)) all.push_back({{column, cell}, cells.RowsIn(cell)});
    }
  }
  for (const Vector<uint32_t>& holders : table.items) {
    all.push_back({{column++, kPresent}, holders.size()});
  }
  std::ranges::stable_sort(all, std::greater(), &Candidate::rows);
  return all;
}

std::vector<RowBits> RowsOf(std::span<const Item> items, const CodedTable& table, size_t rows) {
  std::vector<RowBits> found(items.size(), RowBits(WordsFor(rows)));
  std::vector<std::vector<RowBits*>> by_cell(table.columns.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const auto [column, cell] = items[i];
    if (column < by_cell.size()) {
      by_cell[column].resize(table.columns[column].row_ends.size());
      by_cell[column][cell] = &found[i];
      continue;
    }
    for (const uint32_t row : table.items[column - by_cell.size()]) {
      if (row < rows) SetRow(found[i], row);
    }
  }
  for (size_t column = 0; column < by_cell.size(); ++column) {
    Poll();
    for (size_t row = 0; row < rows && !by_cell[column].empty(); ++row) {
      if (RowBits* bits = by_cell[column][table.columns[column].cells[row]]) SetRow(*bits, row);
    }
  }
  return found;
}

std::vector<uint8_t> Encode(const FittedItemsets& fitted) {
  const auto& [threshold, nodes] = fitted.mined;
  size_t items = 0;
  for (const MinedItemsets::Node& node : nodes) items = std::max<size_t>(items, node.item + 1);
  BitWriter out;
  for (const size_t number : {fitted.rows, size_t{threshold}, items, nodes.size()}) out.Put(number);
  for (const auto [column, cell] : std::span(fitted.items).first(items)) {
    out.Put(column);
    out.Put(cell);
  }
  std::vector<uint32_t> path;
  for (const auto [rows, item, size] : nodes) {
    out.Put(path.size() + 1 - size);
    out.Put(size <= path.size() ? item - path[size - 1] - 1 : item);
    out.Put(rows - threshold, CountOrder(threshold));
    path.resize(size);
    path.back() = item;
  }
  return out.bytes();
}

}  // namespace

FittedItemsets FittedItemsets::Mine(const CodedTable& table, size_t rows, uint32_t threshold,
                                    size_t limit, size_t most_items) {
  const std::vector<Candidate> all = ItemsOf(table);
  // An item that is left out must not be frequent.
  const size_t most = std::min({kMostItems, most_items, kMostBits / table.rows});
  if (all.size() > most) {
    threshold = std::max<uint32_t>(threshold, all[most].rows * rows / table.rows + 1);
  }
  FittedItemsets fitted{rows};
  for (const Candidate& each : std::span(all).first(std::min(all.size(), most))) {
    if (each.rows >= threshold) fitted.items.push_back(each.item);
  }
  fitted.mined = MineItemsets(RowsOf(fitted.items, table, rows), threshold, limit);
  return fitted;
}

std::vector<uint8_t> FittedItemsets::Write(size_t bytes) {
  for (;; mined.RaiseThreshold(mined.threshold + mined.threshold / 8 + 1)) {
    Poll();
    std::vector<uint8_t> encoded = Encode(*this);
    if (encoded.size() <= bytes || mined.nodes.empty()) return encoded;
  }
}

Itemsets::Itemsets(std::span<const uint8_t> stored, std::span<const Column> columns) {
  if (stored.empty()) return;
  BitReader in(stored);
  rows_ = in.Get();
  const uint32_t threshold = in.Get();
  threshold_ = threshold;
  const uint32_t items = in.Get();
  const uint32_t nodes = in.Get();
  RequireIntact(rows_ > 0 && threshold > 0 && items <= kMostItems && nodes <= 3 * stored.size());
  while (items_.size() < items) {
    const auto [column, cell] = items_.emplace_back(Item{in.Get(), in.Get()});
    RequireIntact(column < columns.size() && cell < columns[column].cells());
  }
  by_item_.resize(items);
  std::iota(by_item_.begin(), by_item_.end(), 0);
  std::ranges::sort(by_item_, {}, [&](uint32_t number) { return items_[number]; });

  singles_.resize(items, nodes);
  nodes_.reserve(nodes);
  std::vector<uint32_t> path;
  for (uint32_t node = 0; node < nodes; ++node) {
    const uint32_t up = in.Get();
    RequireIntact(up <= path.size() && path.size() - up < kLargestItemset);
    const uint64_t least = up > 0 ? nodes_[path[path.size() - up]].item + 1 : 0;
    for (const uint32_t closed : std::span(path).last(up)) nodes_[closed].end = node;
    path.resize(path.size() - up);
    const uint64_t item = least + in.Get();
    RequireIntact(item < (path.empty() ? items : nodes_[path.back()].item));
    nodes_.push_back({threshold + in.Get(CountOrder(threshold)), nodes, uint32_t(item)});
    if (path.empty()) singles_[item] = node;
    path.push_back(node);
  }
  RequireIntact(!in.overran());
}

std::optional<uint32_t> Itemsets::NumberOf(Item item) const {
  const auto found =
      std::ranges::lower_bound(by_item_, item, {}, [&](uint32_t number) { return items_[number]; });
  if (found == by_item_.end() || items_[*found] != item || singles_[*found] == nodes_.size()) {
    return std::nullopt;
  }
  return *found;
}

void Itemsets::Within(std::span<const uint32_t> numbers,
                      FunctionRef<void(uint64_t, double)> visit) const {
  for (size_t i = 0; i < numbers.size(); ++i) {
    Descend(singles_[numbers[i]], uint64_t{1} << i, numbers.first(i), visit);
  }
}

void Itemsets::Descend(uint32_t node, uint64_t mask, std::span<const uint32_t> numbers,
                       FunctionRef<void(uint64_t, double)> visit) const {
  visit(mask, nodes_[node].rows / rows_);
  const uint32_t end = nodes_[node].end;
  uint32_t child = node + 1;
  for (size_t i = 0; i < numbers.size() && child < end; ++i) {
    while (child < end && nodes_[child].item < numbers[i]) child = nodes_[child].end;
    if (child < end && nodes_[child].item == numbers[i]) {
      Descend(child, mask | uint64_t{1} << i, numbers.first(i), visit);
    }
  }
}

void Itemsets::ForEach(FunctionRef<void(std::span<const Item>, double)> visit) const {
  std::vector<Item> path;
  std::vector<uint32_t> ends;
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    Poll();
    while (!ends.empty() && ends.back() <= node) ends.pop_back();
    path.resize(ends.size());
    path.push_back(items_[nodes_[node].item]);
    ends.push_back(nodes_[node].end);
    visit(path, nodes_[node].rows / rows_);
  }
}

}  // namespace ufl::estimate
