#include "core/estimate/mining.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

// Past so many intersections for each itemset that it may keep, it keeps half as many with every
// further eighth of that work.
constexpr size_t kTrialsPerItemset = 32;
constexpr size_t kMostTrials = 8'000'000;

class Miner {
 public:
  Miner(std::span<const RowBits> items, uint32_t threshold, size_t limit)
      : items_(items),
        limit_(limit),
        allowance_(std::min(kTrialsPerItemset * limit, kMostTrials) +
                   items.size() * items.size() / 2),
        next_raise_(allowance_),
        found_{threshold},
        pairs_(items.size()) {}

  MinedItemsets Run() && {
    std::vector<MinedItemsets::Node> singles;
    for (size_t item = 0; item < items_.size(); ++item) {
      singles.push_back(
          {static_cast<uint32_t>(CountRows(items_[item])), static_cast<uint16_t>(item), 1});
      Admit(singles.back().rows);
    }
    Extend(nullptr, singles);
    found_.RaiseThreshold(found_.threshold);
    return std::move(found_);
  }

 private:
  // Whether an itemset with so many rows is among the most frequent so far.
  bool Admit(uint32_t rows) {
    if (rows < found_.threshold) return false;
    counts_.push(rows);
    Shed();
    return true;
  }

  void Shed() {
    for (; counts_.size() > limit_; counts_.pop()) {
      Poll();
      found_.threshold = std::max(found_.threshold, counts_.top() + 1);
    }
  }

  void Extend(const RowBits* parent, std::span<const MinedItemsets::Node> siblings) {
    RowBits rows;
    std::vector<MinedItemsets::Node> children;
    for (size_t i = 0; i < siblings.size(); ++i) {
      const MinedItemsets::Node node = siblings[i];
      if (node.rows < found_.threshold) continue;
      Poll();
      if (found_.nodes.size() > 2 * limit_ + items_.size()) found_.RaiseThreshold(found_.threshold);
      found_.nodes.push_back(node);
      rows = items_[node.item];
      if (parent != nullptr) Intersect(rows, *parent);
      if (parent == nullptr) pairs_[node.item].resize(node.item);
      children.clear();
      for (const MinedItemsets::Node& other : siblings.first(i)) {
        uint32_t& pair = pairs_[node.item][other.item];
        if (other.rows < found_.threshold || (parent != nullptr && pair < found_.threshold))
          continue;
        const uint32_t shared = Count(rows, other.item);
        if (parent == nullptr) pair = shared;
        if (Admit(shared)) children.push_back({shared, other.item, uint16_t(node.size + 1)});
      }
      Extend(&rows, children);
    }
  }

  uint32_t Count(const RowBits& rows, size_t item) {
    if (++trials_ > next_raise_) {
      limit_ = counts_.size() / 2;
      Shed();
      next_raise_ += allowance_ / 8;
    }
    return CountShared(rows, items_[item]);
  }

  std::span<const RowBits> items_;
  size_t limit_;
  size_t allowance_;
  size_t next_raise_;
  size_t trials_ = 0;
  MinedItemsets found_;
  std::priority_queue<uint32_t, Vector<uint32_t>, std::greater<>> counts_;
  // The rows of each pair. A rare pair rules out every itemset that holds it.
  std::vector<Vector<uint32_t>> pairs_;
};

}  // namespace

void MinedItemsets::RaiseThreshold(uint32_t rows) {
  threshold = std::max(threshold, rows);
  std::erase_if(nodes, [&](const Node& node) { return node.rows < threshold; });
}

MinedItemsets MineItemsets(std::span<const RowBits> items, uint32_t threshold, size_t limit) {
  return Miner(items, std::max(threshold, 1U), limit).Run();
}

}  // namespace ufl::estimate
