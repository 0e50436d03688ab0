#include "core/regress/row_block.h"

#include <array>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

// Far enough to cover a miss in the last-level cache.
constexpr size_t kPrefetchDistance = 16;

// Rows, as far as their weights tell.
constexpr double kShortStretch = 128;

// The last packet overlaps the one before, where reaching on could touch one more cache line.
size_t PacketStart(size_t next, size_t count) {
  return count < kLanes ? 0 : std::min(next, count - kLanes);
}

// Calls `kernel` with a small count as a constant, so that its inner loops unroll.
template <class Kernel>
void WithSmallConstant(size_t count, const Kernel& kernel) {
  switch (count) {
    case 1:
      return kernel(std::integral_constant<size_t, 1>());
    case 2:
      return kernel(std::integral_constant<size_t, 2>());
    case 3:
      return kernel(std::integral_constant<size_t, 3>());
    default:
      return kernel(count);
  }
}

}  // namespace

template <class Scalar>
void RowKernels<Scalar>::Gather(RowView from, size_t from_column, std::span<const uint32_t> keys,
                                size_t count, RowView to, size_t to_column) {
  Vectorized([=] {
    for (size_t next = 0; next < count; next += kLanes) {
      const size_t c = PacketStart(next, count);
      for (size_t r = 0; r < keys.size(); ++r) {
        to.Store(r, to_column + c, from.Load<Scalar>(keys[r], from_column + c));
      }
    }
  });
}

template <class Scalar>
void RowKernels<Scalar>::GatherScaled(RowView from, size_t from_column,
                                      std::span<const uint32_t> keys, const Scalar* factors,
                                      size_t count, RowView to, size_t to_column) {
  Vectorized([=] {
    for (size_t next = 0; next < count; next += kLanes) {
      const size_t c = PacketStart(next, count);
      for (size_t r = 0; r < keys.size(); ++r) {
        const Doubled<Lanes> sum = from.Load<DoubleDouble>(keys[r], from_column + c);
        if constexpr (kIsDoubled<Scalar>) {
          to.Store(r, to_column + c, sum * Broadcast(factors[r]));
        } else {
          to.Store(r, to_column + c, (sum.hi + sum.lo) * factors[r]);
        }
      }
    }
  });
}

template <class Scalar>
void RowKernels<Scalar>::Scatter(RowView rows, const Scalar* weights,
                                 std::span<const uint32_t> keys, RowView sums, Dice& dice) {
  WithSmallConstant(sums.width / kLanes, [&](auto packets) {
    Vectorized([=] {
      const RowView target{sums.high, sums.low, packets * kLanes, sums.stride};
      const auto prefetch = [&](size_t r) {
        const RowView row = target.From(keys[r]);
        for (size_t p = 0; p < packets; p += 2) {
          __builtin_prefetch(row.low + p * kLanes);
          if (kIsDoubled<Scalar>) __builtin_prefetch(row.high + p * kLanes);
        }
      };
      const auto add = [&](size_t r) {
        const Packet<Scalar> weight = Broadcast(weights[r]);
        const size_t key = keys[r];
        for (size_t c = 0; c < target.width; c += kLanes) {
          if constexpr (kIsDoubled<Scalar>) {
            target.Accumulate(key, c, weight * rows.Load<Scalar>(r, c));
          } else {
            target.AddRoughly(key, c, weight * rows.Load<Scalar>(r, c));
          }
        }
      };
      const size_t ahead = std::min(kPrefetchDistance, keys.size());
      for (size_t r = 0; r < ahead; ++r) prefetch(r);
      for (size_t r = ahead; r < keys.size(); ++r) {
        prefetch(r);
        add(r - ahead);
      }
      for (size_t r = keys.size() - ahead; r < keys.size(); ++r) add(r);
    });
  });
  if (kIsDoubled<Scalar>) return;
  Vectorized([=, &dice] {
    size_t r = dice.rows_to_skip;
    for (; r < keys.size(); r += dice.Roll()) {
      const double added = sums.From(keys[r]).low[0];
      if (added > 0 && added < kShortStretch * ToDouble(weights[r])) continue;
      for (size_t c = 0; c < sums.width; c += kLanes) sums.Normalize(keys[r], c);
    }
    dice.rows_to_skip = r - keys.size();
  });
}

template <class Scalar>
void RowKernels<Scalar>::AddProducts(RowView rows, std::span<const Scalar> weights, size_t first,
                                     size_t end, RowView sums) {
  // A tile's sums stay in registers while the rows go by.
  const auto add_tiles = [=]<size_t kHeight>(size_t i) {
    Vectorized([=] {
      for (size_t j = 0; j < i + kHeight; j += kLanes) {
        std::array<Packet<Scalar>, kHeight> tile{};
        for (size_t r = 0; r < weights.size(); ++r) {
          const Packet<Scalar> weighted = Broadcast(weights[r]) * rows.Load<Scalar>(r, j);
          for (size_t t = 0; t < kHeight; ++t)
            tile[t] += Broadcast(rows.At<Scalar>(r, i + t)) * weighted;
        }
        for (size_t t = 0; t < kHeight; ++t) sums.Accumulate(i + t, j, tile[t]);
      }
    });
    return kHeight;
  };
  for (size_t i = first; i < end;) {
    Poll();
    const size_t left = end - i;
    i += left >= 4   ? add_tiles.template operator()<4>(i)
         : left >= 2 ? add_tiles.template operator()<2>(i)
                     : add_tiles.template operator()<1>(i);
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
