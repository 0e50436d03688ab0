#include "core/regress/sparse_products.h"

#include "core/base/interrupt.h"

namespace ufl {

template <class Scalar>
void SparseProducts<Scalar>::Add(size_t node, uint32_t group) {
  const std::vector<size_t>& own = state_.layout.nodes[node].sparse;
  const std::vector<size_t>& children = state_.tree[node].children;
  senders_.clear();
  for (size_t c = 0; c < children.size(); ++c) {
    if (state_.layout.nodes[children[c]].sends_levels) senders_.push_back(c);
  }
  if (own.empty() && senders_.size() < 2) return;
  for (const size_t feature : own) AddAgainstDense(feature, group);
  for (size_t r = 0; r < state_.picks.size(); ++r) AddAmongSparse(node, r, group);
}

template <class Scalar>
void SparseProducts<Scalar>::AddAgainstDense(size_t feature, uint32_t group) {
  rows_.resize(state_.picks.size());
  weights_.resize(rows_.size());
  for (size_t r = 0; r < rows_.size(); ++r) {
    const LevelShare<Scalar> level = state_.OwnLevel(feature, r);
    rows_[r] = state_.layout.width + state_.sums.SparseTerm(feature, level.code);
    weights_[r] = state_.weights[r] * level.value;
  }
  RowKernels<Scalar>::Scatter(state_.row.view(), weights_.data(), rows_,
                              state_.sums.group(group).products.view());
}

// Levels that come from one child have met further down. Every other pair meets here.
template <class Scalar>
void SparseProducts<Scalar>::AddAmongSparse(size_t node, size_t r, uint32_t group) {
  entries_.clear();
  partners_.clear();
  const auto take = [&](const LevelShare<Scalar>& level, size_t partners) {
    entries_.push_back({state_.sums.SparseTerm(level.feature, level.code), level.value});
    partners_.push_back(partners);
  };
  for (const size_t feature : state_.layout.nodes[node].sparse) {
    take(state_.OwnLevel(feature, r), entries_.size() + 1);
  }
  for (const size_t c : senders_) {
    const size_t earlier = entries_.size();
    const auto& message = state_.messages[state_.tree[node].children[c]];
    for (const auto& level : message.levels[state_.child_keys[c][r]]) take(level, earlier);
  }
  if (entries_.size() > 32) Poll();

  SymmetricMatrix& products = state_.sums.group(group).sparse_products;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Scalar weighted = state_.weights[r] * entries_[i].value;
    for (size_t j = 0; j < partners_[i]; ++j) {
      products(entries_[i].term, entries_[j].term).Accumulate(weighted * entries_[j].value);
    }
  }
}

template class SparseProducts<double>;
template class SparseProducts<DoubleDouble>;

}  // namespace ufl
