#include "core/estimate/chow_liu.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/estimate/bit_stream.h"
#include "core/estimate/chow_liu_fit.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

// Each bin of a parent holds this many imaginary rows that follow the child's own distribution.
constexpr double kSmoothingRows = 0.5;

// For the nodes that have yet to report to their parents: the chance of all that was asked at or
// below the node, given each of its bins.
class Frontier {
 public:
  struct Entry {
    uint32_t node;
    size_t start;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // Valid until the next call.
  std::span<double> Of(uint32_t node, size_t bins) {
    auto entry = std::ranges::lower_bound(entries_, node, {}, &Entry::node);
    if (entry == entries_.end() || entry->node != node) {
      entry = entries_.insert(entry, {node, chances_.size()});
      chances_.resize(chances_.size() + bins, 1);
    }
    return std::span(chances_).subspan(entry->start, bins);
  }
  Entry TakeLast() {
    const Entry last = entries_.back();
    entries_.pop_back();
    return last;
  }
  [[nodiscard]] const double* Chances(const Entry& entry) const { return &chances_[entry.start]; }

 private:
  std::vector<Entry> entries_;
  std::vector<double> chances_;
};

}  // namespace

ChowLiu::ChowLiu(std::span<const uint8_t> stored, std::span<const Column> columns)
    : columns_(columns), node_of_column_(columns.size(), kNone) {
  if (stored.empty()) return;
  BitReader in(stored);
  for (uint32_t next = in.Get(); next != 0; next = in.Get()) ReadNode(in, next - 1);
}

void ChowLiu::ReadNode(BitReader& in, uint32_t column) {
  Node node{column, in.Get() - 1};
  const uint32_t bins = in.Get();
  RequireIntact(column < columns_.size() && node_of_column_[column] == kNone && bins > 0 &&
                bins <= kMostTreeBins && (node.parent == kNone || node.parent < nodes_.size()));
  uint32_t end = 0;
  while (node.ends.size() < bins) node.ends.push_back(end += in.Get());
  RequireIntact(std::ranges::is_sorted(node.ends) && end == columns_[column].cells());

  const size_t lines = node.parent == kNone ? 1 : nodes_[node.parent].ends.size();
  std::array<double, kMostTreeBins> smoothing{};
  for (size_t bin = 0; bin < bins; ++bin)
    smoothing[bin] = kSmoothingRows * BinShare(node, bin, nullptr);
  node.chances.reserve(lines * bins);
  for (size_t line = 0; line < lines; ++line) {
    std::array<double, kMostTreeBins> rows{};
    for (size_t bin = 0; bin < bins; ++bin) {
      rows[bin] = smoothing[bin] + (node.parent == kNone ? 0 : in.Get(kTreeCountOrder));
    }
    const double total = std::accumulate(rows.begin(), rows.begin() + bins, 0.0);
    for (size_t bin = 0; bin < bins; ++bin) node.chances.push_back(rows[bin] / total);
  }
  RequireIntact(!in.overran());
  node_of_column_[column] = nodes_.size();
  nodes_.push_back(std::move(node));
}

// The share of the table's rows that are in the bin, and among `values` if there are any.
double ChowLiu::BinShare(const Node& node, size_t bin, const ValueSet* values) const {
  const Column& column = columns_[node.column];
  const double begin = bin > 0 ? node.ends[bin - 1] : 0;
  const double end = node.ends[bin];
  if (values == nullptr) return column.ShareBefore(end) - column.ShareBefore(begin);
  double share = 0;
  for (const Span& span : values->spans()) {
    if (span.end <= begin || span.begin >= end) continue;
    share += column.ShareBefore(std::min(span.end, end)) -
             column.ShareBefore(std::max(span.begin, begin));
  }
  return share;
}

std::optional<double> ChowLiu::Share(const Question& question) const {
  double share = 1;
  Frontier frontier;
  for (const auto& [column, values] : question.term()) {
    const uint32_t place = node_of_column_[column];
    if (place == kNone) {
      share *= columns_[column].Share(values);
      continue;
    }
    const Node& node = nodes_[place];
    const std::span<double> chances = frontier.Of(place, node.ends.size());
    for (size_t bin = 0; bin < chances.size(); ++bin) {
      const double asked = BinShare(node, bin, &values);
      chances[bin] = asked > 0 ? asked / BinShare(node, bin, nullptr) : 0;
    }
  }
  while (!frontier.empty()) {
    const Frontier::Entry entry = frontier.TakeLast();
    const Node& node = nodes_[entry.node];
    const std::span<double> above = node.parent == kNone
                                        ? std::span(&share, 1)
                                        : frontier.Of(node.parent, nodes_[node.parent].ends.size());
    const double* below = frontier.Chances(entry);
    const size_t bins = node.ends.size();
    for (size_t line = 0; line < above.size(); ++line) {
      above[line] *= std::inner_product(below, below + bins, &node.chances[line * bins], 0.0);
    }
  }
  return share;
}

size_t ChowLiu::WorkingBytes() const {
  size_t bytes = 0;
  for (const Node& node : nodes_) bytes += 2 * sizeof node + node.chances.size() * sizeof(float);
  return bytes;
}

}  // namespace ufl::estimate
