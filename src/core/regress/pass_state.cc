#include "core/regress/pass_state.h"

#include <algorithm>
#include <cmath>

#include "core/base/vectorize.h"

namespace ufl {
namespace {

template <class Scalar>
Scalar Shifted(DoubleDouble value, DoubleDouble shift) {
  if constexpr (kIsDoubled<Scalar>) {
    return value - shift;
  } else {
    return (value.hi - shift.hi) + (value.lo - shift.lo);
  }
}

// A column without low parts has a shift without one.
template <class Scalar>
Scalar Shifted(double value, DoubleDouble shift) {
  if constexpr (kIsDoubled<Scalar>) {
    return DoubleDouble::Sum(value, -shift.hi);
  } else {
    return value - shift.hi;
  }
}

// Any value that occurs is near enough to the others, and it leaves a constant column all zeros.
std::optional<DoubleDouble> FirstFinite(const ValueColumn& values, std::span<const uint32_t> rows) {
  for (const uint32_t row : rows) {
    if (std::isfinite(values.high[row])) return NumberAt(values, row);
  }
  return std::nullopt;
}

}  // namespace

template <class Scalar>
PassState<Scalar>::PassState(JoinWalk& walk, const CofactorSpec& spec)
    : walk(walk),
      tree(walk.tree()),
      spec(spec),
      layout(tree, spec),
      reader(spec),
      sums(spec, layout),
      messages(tree.size()) {}

template <class Scalar>
void PassState<Scalar>::Read(size_t node, Batch& batch, const JoinedRows& joined, bool in_join) {
  reader.Read(tree[node].input, batch, joined.rows, in_join, counts);
  for (size_t c = 0; c < tree[node].children.size(); ++c) {
    const size_t child = tree[node].children[c];
    if (!tree[child].IsFilter()) messages[child].counts.Multiply(joined.child_keys[c], counts);
  }
}

template <class Scalar>
void PassState<Scalar>::TakeChunk(size_t node, const JoinedRows& joined,
                                  std::span<const uint32_t> chunk_rows) {
  picks = chunk_rows;
  const size_t size = picks.size();
  const bool unbroken = IsUnbroken();
  child_keys.resize(joined.child_keys.size());
  if (picked_keys_.size() < child_keys.size()) picked_keys_.resize(child_keys.size());
  for (size_t c = 0; c < child_keys.size(); ++c) {
    const uint32_t* keys = joined.child_keys[c].data();
    if (!unbroken)
      std::ranges::transform(picks, picked_keys_[c].data(), [=](uint32_t i) { return keys[i]; });
    child_keys[c] = {unbroken ? keys + picks.front() : picked_keys_[c].data(), size};
  }

  weights.resize(size);
  Vectorized([this, size, own = reader.weights(), node] {
    if (counts.all_ones()) {
      std::fill_n(weights.data(), size, Scalar{1});
    } else {
      for (size_t r = 0; r < size; ++r) weights[r] = ToScalar<Scalar>(counts[picks[r]]);
    }
    for (size_t r = 0; own != nullptr && r < size; ++r)
      weights[r] = weights[r] * Scalar{own[picks[r]]};
    for (size_t c = 0; c < child_keys.size(); ++c) {
      const Vector<Scalar>& below = messages[tree[node].children[c]].mean_weights;
      for (size_t r = 0; !below.empty() && r < size; ++r)
        weights[r] = weights[r] * below[child_keys[c][r]];
    }
  });
}

template <class Scalar>
void PassState<Scalar>::WriteOwn(size_t node, size_t column, uint32_t group) {
  for (const size_t feature : layout.nodes[node].dense) {
    const ValueColumn values = reader.feature(feature);
    std::optional<DoubleDouble>& shift = sums.shift(layout.positions[feature], group);
    if (!shift) shift = FirstFinite(values, picks);
    Vectorized([=, rows = picks, unbroken = IsUnbroken(), view = row.view(),
                by = shift.value_or(DoubleDouble{})] {
      if (unbroken && values.low == nullptr) {
        const double* high = values.high + rows.front();
        for (size_t r = 0; r < rows.size(); ++r)
          view.Store(r, column, Shifted<Scalar>(high[r], by));
      } else if (values.low == nullptr) {
        for (size_t r = 0; r < rows.size(); ++r)
          view.Store(r, column, Shifted<Scalar>(values.high[rows[r]], by));
      } else {
        for (size_t r = 0; r < rows.size(); ++r)
          view.Store(r, column, Shifted<Scalar>(NumberAt(values, rows[r]), by));
      }
    });
    ++column;
  }
}

template <class Scalar>
void PassState<Scalar>::WriteChild(size_t node, size_t c, size_t column) {
  const size_t child = tree[node].children[c];
  const size_t count = layout.nodes[child].end - layout.nodes[child].begin;
  RowKernels<Scalar>::Gather(messages[child].means.view(), 1, child_keys[c], count, row.view(),
                             column);
}

template <class Scalar>
void PassState<Scalar>::ResetRow(size_t columns) {
  row = RowBlock(kChunkRows, columns + kLanes - 1);
  for (size_t r = 0; r < kChunkRows; ++r) row.view().Store(r, 0, 1.0);
}

template class PassState<double>;
template class PassState<DoubleDouble>;

}  // namespace ufl
