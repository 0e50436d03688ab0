#include "core/estimate/mixture_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"
#include "core/estimate/lanes.h"
#include "core/estimate/mixture.h"

namespace ufl::estimate {
namespace {

// Clusters find their places on small batches of rows, and settle on large ones.
struct Stage {
  int iterations;
  size_t rows_per_cluster;
};
constexpr Stage kStages[] = {{16, 48}, {6, 160}};
constexpr size_t kLastRowsPerCluster = 800;
// A sparse row tells little and costs little, so sparse tables get more iterations.
constexpr size_t kColumnsPerBinOfSparseRow = 8;
constexpr size_t kSparseWork = 12'000'000;  // Rows times clusters times repeats.
// Each cluster holds this many imaginary rows that follow the columns' own distributions.
constexpr float kSmoothingRows = 1;
constexpr float kLogOfNever = -1e9F;

// 2 to the power of x <= 0, to three digits, and never so small that sums turn subnormal.
Floats PowerOfTwo(Floats x) {
  x = (x > -60 ? x : -60) + 127;
  const Integers whole = __builtin_convertvector(x, Integers);
  const Floats part = x - __builtin_convertvector(whole, Floats);
  const Integers bits = whole << 23;
  return Load<Floats>(&bits) * (1 + part * (0.6565F + part * 0.3435F));
}

// Sums the logs of a row's bins for so many vectors of clusters from `k` on, and raises `best` to
// the greatest. Several sums at once don't wait for each other.
template <size_t kVectors>
void SumLogs(std::span<const uint32_t> bins, const float* logs, size_t k, std::span<float> scratch,
             Floats& best) {
  std::array<Floats, kVectors> sums{};
  for (const uint32_t bin : bins) {
    const float* row = logs + bin * scratch.size() + k;
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) sums[v] += Load<Floats>(row + v * kLanes);
  }
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    Store(sums[v], &scratch[k + v * kLanes]);
    best = sums[v] > best ? sums[v] : best;
  }
}

// Adds one row's membership of each cluster to the counts of its bins. `logs` and `counts` have
// a row for each bin, as wide as `scratch`. `likely` has room for each vector of that.
UFL_VECTORIZED void CountRow(std::span<const uint32_t> bins, const float* logs, float* counts,
                             std::span<float> scratch, uint32_t* likely) {
  constexpr size_t kAtOnce = 8;
  const size_t width = scratch.size();
  Floats best = Floats{} + kLogOfNever;
  size_t done = 0;
  for (; done + kAtOnce * kLanes <= width; done += kAtOnce * kLanes)
    SumLogs<kAtOnce>(bins, logs, done, scratch, best);
  for (; done < width; done += kLanes) SumLogs<1>(bins, logs, done, scratch, best);
  float top = best[0];
  for (size_t lane = 1; lane < kLanes; ++lane) top = std::max(top, best[lane]);
  Floats sums{};
  for (size_t k = 0; k < scratch.size(); k += kLanes) {
    const Floats likelihood = PowerOfTwo(Load<Floats>(&scratch[k]) - top);
    Store(likelihood, &scratch[k]);
    sums += likelihood;
  }
  float total = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) total += sums[lane];
  // Which clusters matter is anyone's guess, so they are listed without a branch.
  size_t count = 0;
  for (size_t k = 0; k < width; k += kLanes) {
    const Floats membership = Load<Floats>(&scratch[k]) * (1 / total);
    Store(membership, &scratch[k]);
    const Integers matters = membership > 1e-4F;
    const auto words = Load<Words>(&matters);
    likely[count] = k;
    count += (words[0] | words[1] | words[2] | words[3]) != 0 ? 1 : 0;
  }
  for (const uint32_t k : std::span(likely, count)) {
    const auto membership = Load<Floats>(&scratch[k]);
    for (const uint32_t bin : bins) {
      Store(Load<Floats>(counts + bin * width + k) + membership, counts + bin * width + k);
    }
  }
}

}  // namespace

MixtureFitter::MixtureFitter(const BinnedRows& binned, size_t rows, size_t clusters)
    : binned_(binned),
      clusters_(clusters),
      padded_(RoundUp(clusters, kLanes)),
      counts_(binned.bins() * padded_),
      logs_(counts_.size()) {
  // Each cluster begins as one row.
  for (size_t k = 0; k < clusters_; ++k) {
    for (const uint32_t bin : binned.Row(k % rows)) counts_[bin * padded_ + k] = 1;
  }
  CountUsualBins();
  const bool sparse = binned.BinsPerRow() * kColumnsPerBinOfSparseRow < binned.columns().size();
  const size_t repeats = sparse ? std::clamp<size_t>(kSparseWork / rows / clusters, 2, 8) : 1;
  for (const Stage& stage : kStages) {
    const size_t iterations = clusters == 1 ? 0 : stage.iterations * repeats;
    for (size_t i = 0; i < iterations; ++i) Iterate(rows, stage.rows_per_cluster * clusters);
  }
}

void MixtureFitter::Iterate(size_t rows, size_t batch) {
  Maximize();
  std::ranges::fill(counts_, 0);
  std::vector<float> scratch(padded_);
  std::vector<uint32_t> likely(padded_ / kLanes);
  for (size_t done = 0; done < std::min(batch, rows); ++done) {
    Poll();
    CountRow(binned_.Row(next_row_++ % rows), logs_.data(), counts_.data(), scratch, likely.data());
  }
  CountUsualBins();
}

void MixtureFitter::CountUsualBins() {
  for (const BinnedColumn& column : binned_.columns()) {
    if (!column.omits_usual) continue;
    float* usual = &counts_[column.usual * padded_];
    std::copy_n(counts_.begin(), padded_, usual);
    for (size_t bin = column.first; bin < column.end(); ++bin) {
      if (bin == column.usual) continue;
      for (size_t k = 0; k < clusters_; ++k) {
        usual[k] = std::max(usual[k] - counts_[bin * padded_ + k], 0.0F);
      }
    }
  }
}

float MixtureFitter::Smoothed(size_t bin, size_t k) const {
  return counts_[bin * padded_ + k] + kSmoothingRows * binned_.Share(bin);
}

// A bin that rows omit is charged to all of them, and refunded to those in the column's others.
void MixtureFitter::Maximize() {
  for (size_t k = 0; k < padded_; ++k) {
    logs_[k] = k < clusters_ ? std::log2(Smoothed(0, k)) : kLogOfNever;
  }
  for (const BinnedColumn& column : binned_.columns()) {
    Poll();
    for (size_t k = 0; k < clusters_; ++k) {
      const float base = Smoothed(column.omits_usual ? column.usual : 0, k);
      if (column.omits_usual) logs_[k] += std::log2(base / Smoothed(0, k));
      for (size_t bin = column.first; bin < column.end(); ++bin) {
        logs_[bin * padded_ + k] = std::log2(Smoothed(bin, k) / base);
      }
    }
  }
}

std::vector<float> MixtureFitter::Membership(size_t bin) const {
  std::vector<float> membership(padded_);
  for (size_t k = 0; k < clusters_; ++k) membership[k] = Smoothed(bin, k);
  const float total = std::accumulate(membership.begin(), membership.end(), 0.0F);
  for (float& each : membership) each /= total;
  return membership;
}

FittedMixture MixtureFitter::Settle(size_t rows) {
  Iterate(rows, kLastRowsPerCluster * clusters_);
  FittedMixture mixture{Membership(0)};
  for (const BinnedColumn& column : binned_.columns()) {
    if (column.is_item) {
      for (size_t k = 0; k < padded_; ++k) {
        mixture.item_odds.push_back(ToTinyOdds(Smoothed(column.first + 1, k) / Smoothed(0, k)));
      }
      continue;
    }
    FittedMixture::Bins& bins = mixture.columns.emplace_back();
    bins.ends = column.ends;
    for (size_t bin = column.first; bin < column.end(); ++bin) {
      for (const float each : Membership(bin)) bins.membership.push_back(ToTinyFloat(each));
    }
  }
  return mixture;
}

size_t BytesPerCluster(const BinnedRows& binned) {
  size_t bytes = sizeof(float);
  for (const BinnedColumn& column : binned.columns()) {
    bytes += column.is_item ? 1 : column.ends.size();
  }
  return bytes;
}

}  // namespace ufl::estimate
