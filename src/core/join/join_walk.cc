#include "core/join/join_walk.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/interrupt.h"

namespace ufl {
namespace {

void KeepOnly(std::span<const uint32_t> rows, std::vector<uint32_t>& column) {
  for (size_t i = 0; i < rows.size(); ++i) column[i] = column[rows[i]];
  column.resize(rows.size());
}

}  // namespace

JoinWalk::JoinWalk(const JoinTree& tree, std::span<RowSource* const> sources)
    : tree_(tree), sources_(sources) {
  for (const JoinNode& node : tree) nodes_.push_back({KeyIndex(node.key.size())});
}

void JoinWalk::Up(JoinVisitor& visitor) {
  JoinVisitor nobody;
  for (size_t node = tree_.size() - 1; node > 0; --node) {
    if (!tree_[node].IsFilter()) {
      Pass(node, Direction::kUp, visitor);
    } else if (!nodes_[node].sealed) {
      Pass(node, Direction::kUp, nobody);
    }
  }
}

void JoinWalk::Down(JoinVisitor& visitor) {
  rows_ = 0;
  for (size_t node = 0; node < tree_.size(); ++node) {
    if (!tree_[node].IsFilter()) Pass(node, Direction::kDown, visitor);
  }
}

void JoinWalk::Reduce() {
  JoinVisitor nobody;
  Up(nobody);
  Down(nobody);
}

int64_t JoinWalk::Count() {
  JoinVisitor nobody;
  Up(nobody);
  Pass(0, Direction::kDown, nobody);
  return rows();
}

void JoinWalk::Pass(size_t node, Direction direction, JoinVisitor& visitor) try {
  if (direction == Direction::kDown) {
    for (const size_t child : tree_[node].children) {
      nodes_[child].reached.assign(key_count(child), 0);
    }
  }
  visitor.Begin(node);
  sources_[tree_[node].input]->Scan([&](Batch& batch) {
    Poll();
    FindOwnKeys(node, batch);
    JoinChildren(node, batch);
    DropUnjoined();
    if (joined_.rows.empty()) return;
    Record(node, direction);
    visitor.Visit(node, batch, joined_);
  });
  if (node > 0 && !nodes_[node].sealed) {
    nodes_[node].index.Seal();
    nodes_[node].counts.Seal(tree_[node].kind, key_count(node));
    nodes_[node].sealed = true;
  }
  visitor.End(node);
} catch (Error& error) {
  if (error.kind != ErrorKind::kMemoryLimit) throw;
  const auto most_keys =
      std::ranges::max_element(nodes_, {}, [](auto& n) { return n.index.size(); });
  const size_t blamed = most_keys->index.size() > 1000 ? most_keys - nodes_.begin() : node;
  error.message = "input " + Quoted(tree_[blamed].name) + " needs more than ufl_qa.memory_limit";
  error.detail = "Memory grows with an input's distinct keys and levels, times the features.";
  error.hint = "Raise ufl_qa.memory_limit, filter that input, or use fewer features.";
  throw;
}

std::span<const KeyColumn> JoinWalk::KeyColumns(const Batch& batch,
                                                const std::vector<size_t>& positions) {
  key_columns_.clear();
  for (const size_t position : positions) key_columns_.push_back(batch.keys[position]);
  return key_columns_;
}

// Starts each row's count at 1, or at 0 if it can't join with its parent.
void JoinWalk::FindOwnKeys(size_t node, const Batch& batch) {
  Node& state = nodes_[node];
  auto& keys = joined_.keys;
  joined_.counts.Reset(batch.size);
  keys.assign(batch.size, 0);
  if (node == 0) return;
  const bool has_key = !batch.is_padding;
  if (has_key && state.sealed) state.index.Find(KeyColumns(batch, tree_[node].key), keys);
  if (has_key && !state.sealed) state.index.Insert(KeyColumns(batch, tree_[node].key), keys);

  const auto drop_unless = [&](auto joins) {
    size_t joining = 0;
    for (size_t i = 0; i < batch.size; ++i) joining += joins(i) ? 1 : 0;
    if (joining == batch.size) return;
    const std::span<int64_t> counts = joined_.counts.Edit();
    for (size_t i = 0; i < counts.size(); ++i) counts[i] &= joins(i) ? 1 : 0;
  };
  if (has_key) drop_unless([&](size_t i) { return keys[i] != 0; });
  if (!state.reached.empty()) drop_unless([&](size_t i) { return state.reached[keys[i]] != 0; });
  if (batch.rejected != nullptr) drop_unless([&](size_t i) { return !batch.rejected[i]; });
}

void JoinWalk::JoinChildren(size_t node, const Batch& batch) {
  const std::vector<size_t>& children = tree_[node].children;
  joined_.child_keys.resize(children.size());
  for (size_t c = 0; c < children.size(); ++c) {
    std::vector<uint32_t>& keys = joined_.child_keys[c];
    keys.resize(batch.size);
    nodes_[children[c]].index.Find(KeyColumns(batch, tree_[children[c]].parent_key), keys);
    nodes_[children[c]].counts.Multiply(keys, joined_.counts);
  }
}

void JoinWalk::DropUnjoined() {
  joined_.rows = joined_.counts.NonzeroRows();
  if (joined_.rows.size() == joined_.counts.size()) return;
  KeepOnly(joined_.rows, joined_.keys);
  joined_.counts.KeepOnly(joined_.rows);
  for (auto& keys : joined_.child_keys) KeepOnly(joined_.rows, keys);
}

void JoinWalk::Record(size_t node, Direction direction) {
  if (direction == Direction::kUp) {
    if (!nodes_[node].sealed)
      nodes_[node].counts.Add(joined_.keys, joined_.counts, key_count(node));
    return;
  }
  if (node == 0) rows_ = AddCounts(rows_, joined_.counts.Sum());
  for (size_t c = 0; c < joined_.child_keys.size(); ++c) {
    uint8_t* reached = nodes_[tree_[node].children[c]].reached.data();
    for (const uint32_t key : joined_.child_keys[c]) reached[key] = 1;
  }
}

}  // namespace ufl
