#include "core/regress/row_block.h"

#include <array>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

// Far enough to cover a miss in the last-level cache.
constexpr size_t kPrefetchDistance = 16;
constexpr size_t kDoublesPerLine = 8;

void Prefetch(const double* start, size_t count) {
  for (size_t i = 0; i < count; i += kDoublesPerLine) __builtin_prefetch(start + i);
}

}  // namespace

template <class Scalar>
void RowKernels<Scalar>::Gather(RowView from, size_t from_column, std::span<const uint32_t> keys,
                                size_t count, RowView to, size_t to_column) {
  Vectorized([=] {
    for (size_t c = 0; c < count; c += kLanes) {
      for (size_t r = 0; r < keys.size(); ++r) {
        to.Store(r, to_column + c, from.Load<Scalar>(keys[r], from_column + c));
      }
    }
  });
}

template <class Scalar>
void RowKernels<Scalar>::Scatter(RowView rows, const Scalar* weights,
                                 std::span<const uint32_t> keys, RowView sums) {
  Vectorized([=] {
    for (size_t r = 0; r < keys.size(); ++r) {
      Prefetch(sums.Row(keys[std::min(r + kPrefetchDistance, keys.size() - 1)]), 2 * sums.width);
      const Packet<Scalar> weight = Broadcast(weights[r]);
      const size_t key = keys[r];
      for (size_t c = 0; c < sums.width; c += kLanes) {
        sums.Accumulate(key, c, weight * rows.Load<Scalar>(r, c));
      }
    }
  });
}

template <class Scalar>
void RowKernels<Scalar>::AddProducts(RowView rows, std::span<const Scalar> weights, size_t first,
                                     size_t end, RowView sums) {
  constexpr size_t kTile = 4;
  for (size_t i = first; i < end; i += kTile) {
    Poll();
    const size_t tile_end = std::min(i + kTile, end);
    Vectorized([=] {
      for (size_t j = 0; j < tile_end; j += kLanes) {
        std::array<Packet<Scalar>, kTile> tile{};
        for (size_t r = 0; r < weights.size(); ++r) {
          const Packet<Scalar> weighted = Broadcast(weights[r]) * rows.Load<Scalar>(r, j);
          for (size_t t = 0; t < kTile; ++t) {
            tile[t] += Broadcast(rows.At<Scalar>(r, i + t)) * weighted;
          }
        }
        for (size_t t = 0; t < kTile; ++t) {
          if (i + t < tile_end) sums.Accumulate(i + t, j, tile[t]);
        }
      }
    });
  }
}

template <class Scalar>
void RowKernels<Scalar>::ToMeans(const RowBlock& sums) {
  constexpr size_t kBetweenPolls = 4096;
  for (size_t start = 0; start < sums.rows(); start += kBetweenPolls) {
    Poll();
    Vectorized([start, view = sums.view(), end = std::min(start + kBetweenPolls, sums.rows())] {
      for (size_t r = start; r < end; ++r) {
        const DoubleDouble weight = view.At<DoubleDouble>(r, 0).Normalized();
        if (weight.hi == 0) continue;
        const Packet<Scalar> divisor = Broadcast(ToScalar<Scalar>(weight));
        for (size_t c = 0; c < view.width; c += kLanes) {
          const Doubled<Lanes> sum = view.Load<DoubleDouble>(r, c);
          if constexpr (kIsDoubled<Scalar>) {
            view.Store(r, c, sum / divisor);
          } else {
            view.Store(r, c, (sum.hi + sum.lo) / divisor);
          }
        }
        view.Store(r, 0, weight);
      }
    });
  }
}

template struct RowKernels<double>;
template struct RowKernels<DoubleDouble>;

}  // namespace ufl
