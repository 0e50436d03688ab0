#include "core/estimate/chow_liu_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/base/interrupt.h"
#include "core/base/triangle.h"
#include "core/estimate/binned_rows.h"
#include "core/estimate/bit_stream.h"

namespace ufl::estimate {
namespace {

// These bound the memory and the time of counting pairs of bins.
constexpr size_t kMostBins = 1536;
constexpr size_t kMostPairs = 60'000'000;
constexpr size_t kNoParent = SIZE_MAX;

class PairCounts {
 public:
  PairCounts(const BinnedRows& binned, size_t rows)
      : binned_(binned), counts_(TrianglePlace(binned.bins(), 0)) {
    for (size_t row = 0; row < rows; ++row) {
      Poll();
      const std::span<const uint32_t> bins = binned.Row(row);
      for (size_t i = 0; i < bins.size(); ++i) {
        uint32_t* line = &counts_[TrianglePlace(bins[i], 0)];
        for (size_t j = 0; j <= i; ++j) ++line[bins[j]];
      }
    }
  }

  // The rows in each pair of bins, with a line for each bin of `a`.
  void Joint(size_t a, size_t b, std::vector<uint32_t>& joint) const {
    const BinnedColumn& down = binned_.columns()[a];
    const BinnedColumn& across = binned_.columns()[b];
    joint.clear();
    for (size_t i = down.first; i < down.end(); ++i) {
      for (size_t j = across.first; j < across.end(); ++j) {
        joint.push_back(Completed(down, i, [&](size_t left) {
          return Completed(across, j,
                           [&](size_t right) { return counts_[TrianglePlace(left, right)]; });
        }));
      }
    }
  }

 private:
  // A bin that rows omit has those that the column's other bins leave.
  template <class Count>
  static uint32_t Completed(const BinnedColumn& column, size_t bin, const Count& count) {
    if (!column.omits_usual || bin != column.usual) return count(bin);
    uint32_t rows = count(0);
    for (size_t other = column.first; other < column.end(); ++other) rows -= count(other);
    return rows;
  }

  const BinnedRows& binned_;
  Vector<uint32_t> counts_;
};

// The mutual information times the rows, less what chance alone would give.
double Gain(std::span<const uint32_t> joint, size_t width) {
  const auto weighted = [](double rows) { return rows > 0 ? rows * std::log(rows) : 0; };
  std::array<double, kMostTreeBins> down{};
  std::array<double, kMostTreeBins> across{};
  const size_t height = joint.size() / width;
  double gain = 0;
  double rows = 0;
  for (size_t i = 0; i < joint.size(); ++i) {
    down[i / width] += joint[i];
    across[i % width] += joint[i];
    rows += joint[i];
    gain += weighted(joint[i]);
  }
  for (size_t i = 0; i < std::max(width, height); ++i) {
    gain -= weighted(down[i]) + weighted(across[i]);
  }
  return gain + weighted(rows) - static_cast<double>((width - 1) * (height - 1)) / 2;
}

struct Edge {
  size_t column;
  size_t parent = kNoParent;
  double gain = 0;
};

// Prim's algorithm, so parents come first.
std::vector<Edge> SpanningForest(const BinnedRows& binned, const PairCounts& counts) {
  std::vector<Edge> edges;
  for (size_t column = 0; column < binned.columns().size(); ++column) edges.push_back({column});
  std::vector<uint32_t> joint;
  for (auto next = edges.begin(); next != edges.end(); ++next) {
    Poll();
    std::iter_swap(next, std::ranges::max_element(next, edges.end(), {}, &Edge::gain));
    for (Edge& edge : std::ranges::subrange(next + 1, edges.end())) {
      counts.Joint(next->column, edge.column, joint);
      const double gain = Gain(joint, binned.columns()[edge.column].ends.size());
      if (gain > edge.gain + 1e-6) edge = {edge.column, next->column, gain};
    }
  }
  return edges;
}

std::vector<uint8_t> Write(const BinnedRows& binned, const PairCounts& counts,
                           std::span<const Edge> edges, double least_gain) {
  std::vector<bool> is_parent(edges.size());
  for (const Edge& edge : edges) {
    if (edge.gain > least_gain) is_parent[edge.parent] = true;
  }
  BitWriter out;
  std::vector<uint32_t> places(edges.size());
  uint32_t written = 0;
  std::vector<uint32_t> joint;
  for (const auto& [column, parent, gain] : edges) {
    const bool has_parent = gain > least_gain;
    if (!has_parent && !is_parent[column]) continue;
    places[column] = ++written;
    out.Put(column + 1);
    out.Put(has_parent ? places[parent] : 0);
    out.Put(binned.columns()[column].ends.size());
    uint32_t before = 0;
    for (const uint32_t end : binned.columns()[column].ends) {
      out.Put(end - std::exchange(before, end));
    }
    if (!has_parent) continue;
    counts.Joint(parent, column, joint);
    for (const uint32_t count : joint) out.Put(count, kTreeCountOrder);
  }
  out.Put(0);
  return out.bytes();
}

}  // namespace

std::vector<uint8_t> FitChowLiu(const CodedTable& table, size_t rows, size_t bytes) {
  const size_t columns = std::max<size_t>(table.columns.size(), 1);
  const auto affordable = static_cast<size_t>(std::sqrt(bytes / (2 * columns)));
  const BinnedRows binned(
      table, std::clamp<size_t>(std::min(affordable, kMostBins / columns), 3, kMostTreeBins));
  const size_t length = binned.BinsPerRow() + 1;
  rows = std::min(rows, 2 * kMostPairs / (length * length));
  const PairCounts counts(binned, rows);
  const std::vector<Edge> edges = SpanningForest(binned, counts);
  for (size_t least_gain = 0;; least_gain = 2 * least_gain + 1) {
    std::vector<uint8_t> tree = Write(binned, counts, edges, least_gain);
    if (tree.size() <= std::max<size_t>(bytes, 16)) return tree;
  }
}

}  // namespace ufl::estimate
