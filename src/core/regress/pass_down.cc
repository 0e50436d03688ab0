#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"
#include "core/regress/pass_state.h"
#include "core/regress/sparse_products.h"

namespace ufl {
namespace {

// What the rest of the join tells a node. A slot is a key in one group. Folds alone are few, and
// each has a slot for every key; with group_by, only the pairs that occur have one.
template <class Scalar>
struct DownMessage {
  RowBlock means;  // The weight of the join's rows in the slot, then their features outside.
  Vector<Scalar> factors;  // That weight over the key's own weight below.
  KeyIndex slot_ids{2};    // By key and group.
  Buckets<uint32_t> slots;
};

// Up to so many slots stay near enough for the kernels' own prefetching.
constexpr size_t kCachedSlots = 1 << 17;

// One row of the batch in one of its groups.
struct Use {
  uint32_t group;
  uint32_t row;
  uint32_t slot;
};

// Has each node add its products, and pass on what its children need for theirs.
template <class Scalar>
class DownVisitor final : public JoinVisitor {
 public:
  explicit DownVisitor(PassState<Scalar>& state)
      : state_(state),
        grouped_(!state.spec.group_by.empty()),
        keeps_sums_(!grouped_ && state.spec.folds > 1),
        outside_(state.tree.size()),
        sparse_(state) {}

  void Begin(size_t node) override {
    state_.ResetRow(state_.layout.nodes[node].row_width);
    if (node > 0 && IsWanted(node) && !keeps_sums_) SealOutside(node);
    for (const size_t child : state_.tree[node].children) {
      if (!IsWanted(child)) continue;
      outside_[child].means =
          RowBlock(grouped_ ? 1 : state_.spec.folds * state_.walk.key_count(child),
                   state_.layout.nodes[child].outside_width);
      outside_[child].means.TouchPages(kIsDoubled<Scalar>);
    }
  }

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    if (node > 0 && !IsWanted(node)) return;
    state_.Read(node, batch, joined, true);
    if (grouped_) {
      VisitByGroup(node, joined);
    } else if (node > 0) {
      VisitBelowRoot(node, joined);
    } else if (state_.spec.folds > 1) {
      VisitRootByFold(joined);
    } else {
      Tally(1, joined.counts.Sum(), state_.counts.Sum());
      const std::span<const uint32_t> picks = state_.counts.NonzeroRows();
      TallyOwnRows(0, 1, picks.size());
      AddPicks(0, joined, picks, joined.keys, 1);
    }
  }

  void End(size_t node) override {
    outside_[node] = {};
    for (const size_t child : state_.tree[node].children) state_.messages[child].means = {};
  }

 private:
  [[nodiscard]] bool IsWanted(size_t node) const {
    return state_.layout.nodes[node].outside_width > 0;
  }

  void SealOutside(size_t node) {
    DownMessage<Scalar>& outside = outside_[node];
    RowKernels<Scalar>::ToMeans(outside.means);
    const auto key_of = [&](uint32_t slot) {
      return grouped_ ? outside.slot_ids.Part(slot, 0) : slot;
    };
    outside.factors.resize(outside.means.rows());
    for (uint32_t slot = 0; slot < outside.factors.size(); ++slot) {
      if (slot % (1U << 16) == 0) Poll();
      const DoubleDouble weight = outside.means.Sum(slot, 0);
      if (weight.hi == 0) continue;
      outside.factors[slot] = ToScalar<Scalar>(weight) / state_.messages[node].Weight(key_of(slot));
    }
    if (grouped_) {
      outside.slots = {state_.walk.key_count(node), 1, outside.slot_ids.size(), key_of,
                       std::identity()};
    }
  }

  void Tally(uint32_t group, int64_t joined, int64_t used) {
    GroupSums& sums = state_.sums.group(group);
    sums.rows_joined = AddCounts(sums.rows_joined, joined);
    sums.rows_used = AddCounts(sums.rows_used, used);
  }

  void TallyOwnRows(size_t node, uint32_t group, size_t rows) {
    state_.sums.group(group).input_rows[state_.tree[node].input] += static_cast<int64_t>(rows);
  }

  // A group's slots, such that keys can stand for them. The folds of a key lie together.
  [[nodiscard]] RowView SlotsOf(size_t node, uint32_t group) const {
    const RowView all = outside_[node].means.view();
    return grouped_ ? all : all.From(group - 1).EveryNth(state_.spec.folds);
  }

  // Leaves each fold's rows in `picks_`, a batch's size apart, and returns where they end. Sorting
  // leaves the memory idle, so it also fetches the rows' slots of the child that has the most.
  std::array<uint32_t*, kMostFolds> SortByFold(const JoinedRows& joined) {
    const size_t size = state_.counts.size();
    const std::span<const uint32_t> folds = state_.reader.ReadFolds(size);
    std::array<uint32_t*, kMostFolds> ends{};
    picks_.resize(state_.spec.folds * size);
    for (size_t fold = 0; fold < state_.spec.folds; ++fold) ends[fold] = &picks_[fold * size];
    const auto sort = [&](auto fetch) {
      for (const uint32_t row : state_.counts.NonzeroRows()) {
        const uint32_t fold = folds[row];
        *ends[fold]++ = row;
        fetch(row, fold);
      }
    };
    const std::vector<size_t>& children = state_.tree[0].children;
    const auto largest = std::ranges::max_element(
        children, {}, [&](size_t child) { return outside_[child].means.rows(); });
    if (largest == children.end() || outside_[*largest].means.rows() < kCachedSlots) {
      sort([](uint32_t, uint32_t) {});
    } else {
      sort([sums = SlotsOf(*largest, 1),
            keys = joined.child_keys[largest - children.begin()].data()](uint32_t row,
                                                                         uint32_t fold) {
        __builtin_prefetch(sums.From(keys[row]).low + fold * sums.width, 1, 2);
      });
    }
    return ends;
  }

  void VisitRootByFold(const JoinedRows& joined) {
    const RowCounts& counts = state_.counts;
    const size_t size = counts.size();
    const std::array<uint32_t*, kMostFolds> ends = SortByFold(joined);
    Tally(1, joined.counts.Sum(), 0);
    for (uint32_t fold = 0; fold < state_.spec.folds; ++fold) {
      const std::span<const uint32_t> picks(&picks_[fold * size], ends[fold]);
      int64_t used = counts.all_ones() ? std::ssize(picks) : 0;
      for (size_t r = 0; !counts.all_ones() && r < picks.size(); ++r)
        used = AddCounts(used, counts[picks[r]]);
      Tally(fold + 1, 0, used);
      TallyOwnRows(0, fold + 1, picks.size());
      AddPicks(0, joined, picks, joined.keys, fold + 1);
    }
  }

  void VisitBelowRoot(size_t node, const JoinedRows& joined) {
    const std::span<const uint32_t> rows = state_.counts.NonzeroRows();
    picks_.resize(kChunkRows);
    slots_.resize(kChunkRows);
    picked_.assign(state_.counts.size(), 0);
    for (size_t start = 0; start < rows.size(); start += kChunkRows)
      AddToEachFold(node, joined, rows.subspan(start, std::min(kChunkRows, rows.size() - start)));
    TallyOwnRows(node, 1, std::ranges::count(picked_, 1));
  }

  void AddToEachFold(size_t node, const JoinedRows& joined, std::span<const uint32_t> rows) {
    // Fewer columns than a packet's are written with an overhang.
    const bool own_columns_last = state_.layout.nodes[node].begin > kLanes;
    bool had_all = false;
    for (uint32_t group = 1; group <= state_.spec.folds; ++group) {
      const RowView sums = SlotsOf(node, group);
      const RowView next_fold = SlotsOf(node, std::min<size_t>(group + 1, state_.spec.folds));
      size_t size = 0;
      for (const uint32_t row : rows) {
        const uint32_t key = joined.keys[row];
        const uint32_t is_used = ToDouble(sums.At<DoubleDouble>(key, 0)) > 0 ? 1 : 0;
        picks_[size] = row;
        slots_[size] = key;
        size += is_used;
        picked_[row] |= is_used;
        __builtin_prefetch(next_fold.From(key).low, 0, 2);
      }
      const bool has_all = size == rows.size();
      const bool is_written = std::exchange(had_all, has_all) && has_all && own_columns_last;
      AddPicks(node, joined, std::span(picks_).first(size), slots_, group, is_written);
    }
  }

  void VisitByGroup(size_t node, const JoinedRows& joined) {
    const RowCounts& counts = state_.counts;
    if (node == 0) {
      groups_.resize(counts.size());
      state_.reader.ReadGroups(groups_);
    }
    if (node == 0 && state_.spec.folds > 1) {
      const std::span<const uint32_t> folds = state_.reader.ReadFolds(counts.size());
      for (size_t i = 0; i < folds.size(); ++i)
        groups_[i] = (groups_[i] - 1) * state_.spec.folds + folds[i] + 1;
    }
    for (uint32_t i = 0; i < counts.size(); ++i) {
      if (node == 0) Tally(groups_[i], joined.counts[i], counts[i]);
      if (counts[i] == 0) continue;
      if (node == 0) {
        uses_.push_back({groups_[i], i, 0});
        continue;
      }
      for (const uint32_t slot : outside_[node].slots[joined.keys[i]]) {
        uses_.push_back({static_cast<uint32_t>(outside_[node].slot_ids.Part(slot, 1)), i, slot});
      }
      if (uses_.size() > (1U << 16)) AddUses(node, joined);
    }
    AddUses(node, joined);
  }

  void AddUses(size_t node, const JoinedRows& joined) {
    std::ranges::stable_sort(uses_, {}, &Use::group);
    for (auto use = uses_.begin(); use != uses_.end();) {
      const uint32_t group = use->group;
      picks_.clear();
      slots_.clear();
      for (; use != uses_.end() && use->group == group; ++use) {
        picks_.push_back(use->row);
        slots_.push_back(use->slot);
      }
      TallyOwnRows(node, group, picks_.size());
      AddPicks(node, joined, picks_, slots_, group);
    }
    uses_.clear();
  }

  // With `is_written`, the subtree's columns of these very rows are still laid out.
  void AddPicks(size_t node, const JoinedRows& joined, std::span<const uint32_t> picks,
                std::span<const uint32_t> slots, uint32_t group, bool is_written = false) {
    const NodeLayout& layout = state_.layout.nodes[node];
    state_.reader.Check(picks);
    for (size_t start = 0; start < picks.size(); start += kChunkRows) {
      const size_t size = std::min(kChunkRows, picks.size() - start);
      state_.TakeChunk(node, joined, picks.subspan(start, size));
      WriteRows(node, group, slots.subspan(start, size), is_written);
      AddLogWeights(group);
      // The root also multiplies the constant by itself, which gives the total weight.
      RowKernels<Scalar>::AddProducts(state_.row.view(), state_.weights,
                                      node == 0 ? 0 : layout.begin, layout.own_end,
                                      state_.sums.group(group).dense);
      sparse_.Add(node, group);
      for (size_t c = 0; c < layout.children.size(); ++c) PassOn(node, c, group);
    }
  }

  // Also scales the weights from the subtree to the whole join.
  void WriteRows(size_t node, uint32_t group, std::span<const uint32_t> slots, bool is_written) {
    const NodeLayout& layout = state_.layout.nodes[node];
    const RowView outside = SlotsOf(node, group);
    const auto write_outside = [&](size_t from, size_t to) {
      if (keeps_sums_) {
        RowKernels<Scalar>::GatherScaled(outside, from, slots, inverses_.data(), to - from,
                                         state_.row.view(), from);
      } else {
        RowKernels<Scalar>::Gather(outside, from, slots, to - from, state_.row.view(), from);
      }
    };
    if (node > 0) {
      ScaleWeights(node, outside, slots);
      write_outside(1, layout.begin);
    }
    if (!is_written) state_.WriteOwn(node, layout.begin, group);
    for (const size_t c : layout.children) {
      const NodeLayout& child = state_.layout.nodes[state_.tree[node].children[c]];
      if (child.gathered && !is_written) state_.WriteChild(node, c, child.begin);
    }
    if (layout.row_width > layout.end) write_outside(layout.end, layout.row_width);
  }

  void ScaleWeights(size_t node, RowView outside, std::span<const uint32_t> slots) {
    Vectorized([=, this, weights = state_.weights.data(), factors = outside_[node].factors.data()] {
      for (size_t r = 0; !keeps_sums_ && r < slots.size(); ++r)
        weights[r] = weights[r] * factors[slots[r]];
      for (size_t r = 0; keeps_sums_ && r < slots.size(); ++r) {
        const auto weight = ToScalar<Scalar>(outside.At<DoubleDouble>(slots[r], 0).Normalized());
        weights[r] = weights[r] / state_.messages[node].Weight(slots[r]) * weight;
        inverses_[r] = Scalar{1} / weight;
      }
    });
  }

  void AddLogWeights(uint32_t group) {
    const double* own = state_.reader.weights();
    if (own == nullptr) return;
    DoubleDouble& sum = state_.sums.group(group).log_weights;
    for (size_t r = 0; r < state_.picks.size(); ++r) {
      const double weight = own[state_.picks[r]];
      sum.Accumulate(ToDouble(state_.weights[r]) / weight * std::log(weight));
    }
  }

  void PassOn(size_t node, size_t c, uint32_t group) {
    const size_t child = state_.tree[node].children[c];
    if (!IsWanted(child)) return;
    DownMessage<Scalar>& outside = outside_[child];
    std::span<const uint32_t> slots = state_.child_keys[c];
    if (grouped_) {
      child_slots_.clear();
      for (const uint32_t key : slots) child_slots_.push_back(outside.slot_ids.Insert(key, group));
      outside.means.Reserve(outside.slot_ids.size());
      slots = child_slots_;
    }
    RowKernels<Scalar>::Scatter(state_.row.view(), state_.weights.data(), slots,
                                SlotsOf(child, group), state_.dice);
  }

  PassState<Scalar>& state_;
  bool grouped_;
  // Folds make many slots that are each read about once. Dividing their sums while reading them
  // spares a pass over them all, and most of their high parts never get any memory.
  bool keeps_sums_;
  std::array<Scalar, kChunkRows> inverses_{};  // Of the weights of the chunk's slots.
  std::vector<DownMessage<Scalar>> outside_;
  SparseProducts<Scalar> sparse_;
  std::vector<uint32_t> groups_;
  std::vector<Use> uses_;
  std::vector<uint32_t> picks_;
  std::vector<uint32_t> picked_;  // By row: whether in any fold.
  std::vector<uint32_t> slots_;
  std::vector<uint32_t> child_slots_;
};

}  // namespace

template <class Scalar>
void PassDown(PassState<Scalar>& state) {
  DownVisitor<Scalar> visitor(state);
  state.walk.Down(visitor);
}

template void PassDown(PassState<double>&);
template void PassDown(PassState<DoubleDouble>&);

}  // namespace ufl
