#include "core/regress/sparse_products.h"

#include <algorithm>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {

template <class Scalar>
void SparseProducts<Scalar>::Add(size_t node, uint32_t group) {
  const auto sends_levels = [&](size_t child) { return state_.layout.nodes[child].sends_levels; };
  senders_ = std::ranges::count_if(state_.tree[node].children, sends_levels);
  if (state_.layout.nodes[node].sparse.empty() && senders_ < 2) return;
  FindLevels(node);
  for (size_t first = 0, end = 0; first < state_.picks.size(); first = end) {
    end = EndOfRun(first);
    AddRun(node, first, end - first, group);
  }
}

template <class Scalar>
void SparseProducts<Scalar>::FindLevels(size_t node) {
  const std::vector<size_t>& children = state_.tree[node].children;
  levels_.resize(senders_ * state_.picks.size());
  Levels* next = levels_.data();
  for (size_t c = 0; c < children.size(); ++c) {
    if (!state_.layout.nodes[children[c]].sends_levels) continue;
    const auto& by_key = state_.messages[children[c]].levels;
    for (const uint32_t key : state_.child_keys[c]) {
      *next = by_key[key];
      __builtin_prefetch(next++->data());
    }
  }
}

template <class Scalar>
size_t SparseProducts<Scalar>::EndOfRun(size_t first) const {
  size_t end = state_.picks.size();
  for (size_t sender = 0; sender < senders_; ++sender) {
    const Levels* levels = &levels_[sender * state_.picks.size()];
    end = std::find_if(levels + first, levels + end,
                       [&](Levels other) { return other.size() != levels[first].size(); }) -
          levels;
  }
  return end;
}

template <class Scalar>
template <class LevelOf>
void SparseProducts<Scalar>::AddLayer(size_t size, size_t partners, const LevelOf& level_of) {
  const size_t start = partners_.size() * size;
  partners_.push_back(partners);
  if (terms_.size() < start + size) {
    terms_.resize(start + size);
    values_.resize(start + size);
  }
  for (size_t r = 0; r < size; ++r) {
    const LevelShare<Scalar> level = level_of(r);
    terms_[start + r] = state_.sums.SparseTerm(level.feature, level.code);
    values_[start + r] = level.value;
  }
}

// Levels that come from one child have met further down. Every other pair meets here, and only
// the node's own levels meet themselves and the dense row.
template <class Scalar>
void SparseProducts<Scalar>::AddRun(size_t node, size_t first, size_t size, uint32_t group) {
  const std::vector<size_t>& own = state_.layout.nodes[node].sparse;
  partners_.clear();
  for (const size_t feature : own) {
    AddLayer(size, partners_.size() + 1,
             [&](size_t r) { return state_.OwnLevel(feature, first + r); });
  }
  for (size_t sender = 0; sender < senders_; ++sender) {
    const Levels* levels = &levels_[sender * state_.picks.size() + first];
    for (size_t j = 0, earlier = partners_.size(); j < levels->size(); ++j) {
      AddLayer(size, earlier, [&](size_t r) { return levels[r][j]; });
    }
  }

  GroupSums& sums = state_.sums.Meet(group, std::span(terms_).first(partners_.size() * size));
  weights_.resize(size);
  for (size_t layer = 0; layer < partners_.size(); ++layer) {
    Poll();
    const std::span<const uint32_t> terms(&terms_[layer * size], size);
    Vectorized([&, size, weights = weights_.data()] {
      for (size_t r = 0; r < size; ++r)
        weights[r] = state_.weights[first + r] * values_[layer * size + r];
      for (size_t other = 0; other < partners_[layer] * size; other += size) {
        for (size_t r = 0; r < size; ++r) {
          sums.SparseProduct(terms[r], terms_[other + r])
              .Accumulate(weights[r] * values_[other + r]);
        }
      }
    });
    if (layer >= own.size()) continue;
    RowKernels<Scalar>::Scatter(state_.row.view().From(first), weights_.data(), terms, sums.sparse,
                                state_.dice);
  }
}

template class SparseProducts<double>;
template class SparseProducts<DoubleDouble>;

}  // namespace ufl
