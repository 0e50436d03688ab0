#include "core/join/factorized_view.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/join/join_walk.h"

namespace ufl {
namespace {

constexpr size_t kScannedRows = 1024;

template <class T>
void Append(const T* values, size_t count, Vector<T>& stored) {
  if (values != nullptr) stored.insert(stored.end(), values, values + count);
}

class StoredBatch final : public Batch {
 public:
  explicit StoredBatch(const StoredRows& rows)
      : rows_(rows),
        key_values_(rows.unions.size()),
        picked_(rows.values.size()),
        loaded_(rows.values.size()) {}

  void MoveTo(size_t first) {
    first_ = first;
    size = std::min(kScannedRows, rows_.size() - first);
    keys.clear();
    for (size_t k = 0; k < key_values_.size(); ++k) {
      const uint32_t* unions = rows_.unions[k].data() + first;
      key_values_[k].assign(unions, unions + size);
      keys.push_back({key_values_[k].data()});
    }
  }

  std::span<const ValueColumn> Load(std::span<const uint32_t> rows) override {
    for (size_t v = 0; v < loaded_.size(); ++v) {
      const StoredColumn& all = rows_.values[v];
      loaded_[v] = {Pick(all.high, rows, picked_[v].high), Pick(all.low, rows, picked_[v].low),
                    Pick(all.codes, rows, picked_[v].codes)};
    }
    return loaded_;
  }

 private:
  template <class T>
  const T* Pick(const Vector<T>& all, std::span<const uint32_t> rows, Vector<T>& picked) const {
    if (all.empty()) return nullptr;
    if (rows.size() == size) return all.data() + first_;
    picked.resize(rows.size());
    std::ranges::transform(rows, picked.begin(), [&](uint32_t row) { return all[first_ + row]; });
    return picked.data();
  }

  const StoredRows& rows_;
  size_t first_ = 0;
  std::vector<std::vector<int64_t>> key_values_;
  std::vector<StoredColumn> picked_;
  std::vector<ValueColumn> loaded_;
};

// The walk's number for a key is the number of its union.
class Keeper final : public JoinVisitor {
 public:
  Keeper(const JoinTree& tree, std::deque<StoredRows>& inputs) : tree_(tree), inputs_(inputs) {}

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    StoredRows& stored = inputs_[tree_[node].input];
    const size_t count = joined.rows.size();
    auto unions = stored.unions.begin();
    Append(joined.keys.data(), count, *unions++);
    for (size_t c = 0; c < tree_[node].children.size(); ++c) {
      if (tree_[tree_[node].children[c]].IsFilter()) continue;
      Append(joined.child_keys[c].data(), count, *unions++);
    }

    const std::span<const ValueColumn> loaded = batch.Load(joined.rows);
    stored.values.resize(loaded.size());
    for (size_t v = 0; v < loaded.size(); ++v) {
      StoredColumn& column = stored.values[v];
      // A column may have low parts in only some batches.
      if (loaded[v].low != nullptr) column.low.resize(column.high.size());
      Append(loaded[v].high, count, column.high);
      Append(loaded[v].low, count, column.low);
      Append(loaded[v].codes, count, column.codes);
      if (!column.low.empty()) column.low.resize(column.high.size());
    }
  }

 private:
  const JoinTree& tree_;
  std::deque<StoredRows>& inputs_;
};

JoinTree JoinedByUnions(const JoinTree& tree) {
  JoinTree joined;
  std::vector<size_t> positions;
  for (const JoinNode& node : tree) {
    positions.push_back(joined.size());
    if (node.IsFilter()) continue;
    JoinNode kept{.input = node.input, .name = node.name, .parent = positions[node.parent]};
    if (!joined.empty()) {
      std::vector<size_t>& siblings = joined[kept.parent].children;
      siblings.push_back(joined.size());
      kept.key = {0};
      kept.parent_key = {siblings.size()};
    }
    joined.push_back(std::move(kept));
  }
  return joined;
}

}  // namespace

void StoredRows::Scan(FunctionRef<void(Batch&)> consume) {
  StoredBatch batch(*this);
  for (size_t first = 0; first < size(); first += kScannedRows) {
    batch.MoveTo(first);
    consume(batch);
  }
}

FactorizedView::FactorizedView(const JoinTree& tree, std::span<RowSource* const> sources)
    : tree_(JoinedByUnions(tree)), inputs_(sources.size()) {
  for (StoredRows& input : inputs_) sources_.push_back(&input);
  for (const JoinNode& node : tree_) inputs_[node.input].unions.resize(1 + node.children.size());
  JoinWalk walk(tree, sources);
  JoinVisitor nobody;
  walk.Up(nobody);
  try {
    Keeper keeper(tree, inputs_);
    walk.Down(keeper);
  } catch (Error& error) {
    if (error.kind != ErrorKind::kMemoryLimit) throw;
    const JoinNode& largest = *std::ranges::max_element(
        tree_, {}, [&](const JoinNode& node) { return inputs_[node.input].size(); });
    throw Error(error.kind, "the factorized view needs more than ufl_qa.memory_limit",
                "It holds every row that joins, and most are of " + Quoted(largest.name) + ".",
                "Raise ufl_qa.memory_limit, filter that input, or fit with method => 'streamed'.");
  }
  static_cast<void>(walk.rows());  // No count within the view can overflow if the whole doesn't.
}

}  // namespace ufl
