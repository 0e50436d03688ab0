#include <algorithm>

#include "core/regress/pass_state.h"

namespace ufl {
namespace {

// Reduces each subtree to a message for its parent.
template <class Scalar>
class UpVisitor final : public JoinVisitor {
 public:
  explicit UpVisitor(PassState<Scalar>& state) : state_(state) {}

  void Begin(size_t node) override {
    const NodeLayout& layout = state_.layout.nodes[node];
    const size_t columns = 1 + (layout.sends_means ? layout.end - layout.begin : 0);
    if (!KeepsSums(layout)) return;
    state_.ResetRow(columns);
    state_.messages[node].means = RowBlock(1, columns);
  }

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    const NodeLayout& layout = state_.layout.nodes[node];
    state_.Read(node, batch, joined, false);
    state_.messages[node].counts.Add(joined.keys, state_.counts, state_.walk.key_count(node));
    if (!KeepsSums(layout) && !layout.sends_levels) return;

    const std::span<const uint32_t> picks = state_.counts.NonzeroRows();
    for (size_t start = 0; start < picks.size(); start += kChunkRows) {
      const auto chunk = picks.subspan(start, std::min(kChunkRows, picks.size() - start));
      state_.TakeChunk(node, joined, chunk);
      keys_.resize(chunk.size());
      std::ranges::transform(chunk, keys_.begin(), [&](uint32_t i) { return joined.keys[i]; });
      if (KeepsSums(layout)) AddSums(node);
      if (layout.sends_levels) AddLevels(node);
    }
  }

  void End(size_t node) override {
    const NodeLayout& layout = state_.layout.nodes[node];
    UpMessage<Scalar>& message = state_.messages[node];
    const size_t keys = state_.walk.key_count(node);
    message.counts.Seal(state_.tree[node].kind, keys);
    if (KeepsSums(layout)) {
      message.means.Reserve(keys);
      RowKernels<Scalar>::ToMeans(message.means);
    }
    if (layout.weight_below) message.mean_weights.resize(keys);
    for (size_t key = 0; key < message.mean_weights.size(); ++key) {
      message.mean_weights[key] = ToScalar<Scalar>(message.means.Sum(key, 0)) /
                                  ToScalar<Scalar>(std::max<int64_t>(message.counts[key], 1));
    }
    if (layout.sends_levels) SealLevels(message, keys);
  }

 private:
  static bool KeepsSums(const NodeLayout& layout) {
    return layout.sends_means || layout.weight_below;
  }

  void AddSums(size_t node) {
    const NodeLayout& layout = state_.layout.nodes[node];
    if (layout.sends_means) {
      state_.WriteOwn(node, 1);
      for (const size_t c : layout.children) {
        const NodeLayout& child = state_.layout.nodes[state_.tree[node].children[c]];
        state_.WriteChild(node, c, 1 + child.begin - layout.begin);
      }
    }
    RowBlock& sums = state_.messages[node].means;
    sums.Reserve(state_.walk.key_count(node));
    RowKernels<Scalar>::Scatter(state_.row.view(), state_.weights.data(), keys_, sums.view(),
                                state_.dice);
  }

  void AddLevels(size_t node) {
    const std::vector<size_t>& children = state_.tree[node].children;
    for (size_t r = 0; r < keys_.size(); ++r) {
      for (const size_t feature : state_.layout.nodes[node].sparse)
        AddLevel(r, state_.OwnLevel(feature, r));
      for (size_t c = 0; c < children.size(); ++c) {
        if (!state_.layout.nodes[children[c]].sends_levels) continue;
        for (const auto& level : state_.messages[children[c]].levels[state_.child_keys[c][r]]) {
          AddLevel(r, level);
        }
      }
    }
  }

  void AddLevel(size_t r, const LevelShare<Scalar>& level) {
    const uint32_t id = level_ids_.Insert(keys_[r], int64_t{level.feature} << 32 | level.code);
    level_sums_.resize(level_ids_.size());
    level_sums_[id].Accumulate(state_.weights[r] * level.value);
  }

  void SealLevels(UpMessage<Scalar>& message, size_t keys) {
    const auto key_of = [&](uint32_t id) { return level_ids_.Part(id, 0); };
    const auto share_of = [&](uint32_t id) {
      const int64_t level = level_ids_.Part(id, 1);
      return LevelShare<Scalar>{static_cast<uint32_t>(level >> 32), static_cast<uint32_t>(level),
                                ToScalar<Scalar>(level_sums_[id]) / message.Weight(key_of(id))};
    };
    message.levels = {keys, 1, level_ids_.size(), key_of, share_of};
    level_ids_ = KeyIndex(2);
    level_sums_.clear();
  }

  PassState<Scalar>& state_;

  std::vector<uint32_t> keys_;  // Of the chunk.
  KeyIndex level_ids_{2};       // By key, and by feature and code.
  Vector<DoubleDouble> level_sums_;
};

}  // namespace

template <class Scalar>
void PassUp(PassState<Scalar>& state) {
  UpVisitor<Scalar> visitor(state);
  state.walk.Up(visitor);
}

template void PassUp(PassState<double>&);
template void PassUp(PassState<DoubleDouble>&);

}  // namespace ufl
