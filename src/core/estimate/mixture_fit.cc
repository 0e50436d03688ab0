#include "core/estimate/mixture_fit.h"

#include <algorithm>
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
constexpr Stage kStages[] = {{16, 48}, {6, 160}, {1, 800}};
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

// Adds one row's membership of each cluster to the counts of its bins. `bins` are offsets into
// `logs` and `counts`.
UFL_VECTORIZED void CountRow(std::span<const uint32_t> bins, const float* logs, float* counts,
                             std::span<float> scratch) {
  Floats best = Floats{} + kLogOfNever;
  for (size_t k = 0; k < scratch.size(); k += kLanes) {
    Floats sum{};
    for (const uint32_t bin : bins) sum += Load<Floats>(logs + bin + k);
    Store(sum, &scratch[k]);
    best = sum > best ? sum : best;
  }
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
  for (size_t k = 0; k < scratch.size(); k += kLanes) {
    const Floats membership = Load<Floats>(&scratch[k]) * (1 / total);
    const Integers matters = membership > 1e-4F;
    const auto words = Load<Words>(&matters);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) continue;
    for (const uint32_t bin : bins) {
      Store(Load<Floats>(counts + bin + k) + membership, counts + bin + k);
    }
  }
}

// The bins of all columns are numbered through. Bin 0 holds every row, so its counts are the
// clusters' sizes.
class Fitter {
 public:
  Fitter(std::span<const CodedColumn> columns, std::span<const FittedMixture::Bins> bins,
         size_t rows, size_t clusters)
      : rows_(rows),
        clusters_(clusters),
        padded_(RoundUp(clusters, kLanes)),
        width_(columns.size() + 1),
        offsets_(rows * width_) {
    for (size_t column = 0; column < columns.size(); ++column) {
      AddColumn(column + 1, columns[column], bins[column].ends);
    }
    counts_.resize(shares_.size() * padded_);
    logs_.resize(counts_.size(), kLogOfNever);
    // Each cluster begins as one row.
    for (size_t k = 0; k < clusters_; ++k) {
      for (const uint32_t bin : Row(k % rows_)) counts_[bin + k] = 1;
    }
  }

  void Iterate(size_t batch) {
    Maximize();
    std::ranges::fill(counts_, 0);
    std::vector<float> scratch(padded_);
    for (size_t done = 0; done < std::min(batch, rows_); ++done) {
      Poll();
      CountRow(Row(next_row_++ % rows_), logs_.data(), counts_.data(), scratch);
    }
  }

  // P(k | bin) for each k.
  [[nodiscard]] std::vector<float> Membership(size_t bin) const {
    std::vector<float> membership(padded_);
    for (size_t k = 0; k < clusters_; ++k) membership[k] = Smoothed(bin, k);
    const float total = std::accumulate(membership.begin(), membership.end(), 0.0F);
    for (float& each : membership) each /= total;
    return membership;
  }

 private:
  void AddColumn(size_t slot, const CodedColumn& column, std::span<const uint32_t> ends) {
    Poll();
    std::vector<uint32_t> offset_of_cell;
    uint32_t rows_before = 0;
    for (const uint32_t end : ends) {
      offset_of_cell.resize(end, shares_.size() * padded_);
      const uint32_t rows = column.row_ends[end - 1] - rows_before;
      shares_.push_back(std::max<float>(rows, 0.5F) / rows_);
      rows_before += rows;
    }
    for (size_t row = 0; row < rows_; ++row) {
      offsets_[row * width_ + slot] = offset_of_cell[column.cells[row]];
    }
  }

  [[nodiscard]] std::span<const uint32_t> Row(size_t row) const {
    return std::span(offsets_).subspan(row * width_, width_);
  }

  [[nodiscard]] float Smoothed(size_t bin, size_t k) const {
    return counts_[bin * padded_ + k] + kSmoothingRows * shares_[bin];
  }

  void Maximize() {
    for (size_t bin = 0; bin < shares_.size(); ++bin) {
      Poll();
      for (size_t k = 0; k < clusters_; ++k) {
        logs_[bin * padded_ + k] = std::log2(Smoothed(bin, k) / (bin == 0 ? 1 : Smoothed(0, k)));
      }
    }
  }

  size_t rows_;
  size_t clusters_;
  size_t padded_;
  size_t width_;
  size_t next_row_ = 0;
  Vector<uint32_t> offsets_;
  std::vector<float> shares_ = {1};
  Vector<float> counts_;
  Vector<float> logs_;
};

}  // namespace

std::vector<FittedMixture::Bins> ChooseBins(std::span<const CodedColumn> columns, size_t limit) {
  std::vector<FittedMixture::Bins> bins;
  for (const CodedColumn& column : columns) {
    std::vector<uint32_t> rows(column.row_ends.size());
    std::adjacent_difference(column.row_ends.begin(), column.row_ends.end(), rows.begin());
    bins.push_back({.ends = EqualDepthRuns(rows, limit, /*alone=*/1)});
  }
  return bins;
}

FittedMixture FitMixture(std::span<const CodedColumn> columns, size_t rows,
                         std::vector<FittedMixture::Bins> bins, size_t clusters) {
  Fitter fitter(columns, bins, rows, clusters);
  for (const Stage& stage : kStages) {
    for (int i = 0; i < stage.iterations; ++i) fitter.Iterate(stage.rows_per_cluster * clusters);
  }
  size_t bin = 0;
  FittedMixture mixture{fitter.Membership(bin), std::move(bins)};
  for (FittedMixture::Bins& column : mixture.columns) {
    for (size_t i = 0; i < column.ends.size(); ++i) {
      for (const float each : fitter.Membership(++bin)) {
        column.membership.push_back(ToTinyFloat(each));
      }
    }
  }
  return mixture;
}

}  // namespace ufl::estimate
