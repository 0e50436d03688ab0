#include "core/estimate/item_runs.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "core/base/interrupt.h"
#include "core/estimate/bit_stream.h"

namespace ufl::estimate {
namespace {

constexpr int kMostOrder = 24;

struct Run {
  uint32_t gap;
  uint32_t length;
};

Vector<Run> RunsOf(const RowBits& rows) {
  Vector<Run> runs;
  uint32_t end = 0;
  for (size_t word = 0; word < rows.size(); ++word) {
    for (uint64_t bits = rows[word]; bits != 0; bits &= bits - 1) {
      const uint32_t row = word * 64 + std::countr_zero(bits);
      if (runs.empty() || row > end) runs.push_back({row - end, 0});
      ++runs.back().length;
      end = row + 1;
    }
  }
  return runs;
}

// The code is shortest for gaps a little below their geometric mean.
int OrderFor(std::span<const Run> runs) {
  size_t bits = 0;
  for (const Run& run : runs) bits += std::bit_width(run.gap);
  return std::clamp(static_cast<int>(bits / std::max<size_t>(runs.size(), 1)) - 1, 0, kMostOrder);
}

}  // namespace

Vector<uint32_t> SortByItems(const CodedTable& table) {
  Vector<uint32_t> order(table.rows);
  std::iota(order.begin(), order.end(), 0);
  if (table.items.empty()) return order;
  std::vector<uint16_t> frequent_first(table.items.size());
  std::iota(frequent_first.begin(), frequent_first.end(), 0);
  std::ranges::stable_sort(frequent_first, std::greater(),
                           [&](uint16_t item) { return table.items[item].size(); });
  Vector<Vector<uint16_t>> keys(table.rows);
  for (size_t rank = 0; rank < frequent_first.size(); ++rank) {
    Poll();
    for (const uint32_t row : table.items[frequent_first[rank]]) keys[row].push_back(rank);
  }
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
  return order;
}

ItemRuns WriteRuns(const CodedTable& table, std::span<const uint32_t> rows) {
  if (table.items.empty()) return {};
  Vector<uint32_t> places(table.rows, rows.size());
  for (uint32_t place = 0; place < rows.size(); ++place) places[rows[place]] = place;
  BitWriter out;
  std::vector<uint32_t> ends;
  for (const Vector<uint32_t>& holders : table.items) {
    Poll();
    RowBits sampled(WordsFor(rows.size()));
    for (const uint32_t row : holders) {
      if (places[row] < rows.size()) SetRow(sampled, places[row]);
    }
    const Vector<Run> runs = RunsOf(sampled);
    const int order = OrderFor(runs);
    out.Put(runs.size());
    out.Put(order);
    for (const auto [gap, length] : runs) {
      out.Put(gap, order);
      out.Put(length - 1);
    }
    out.Align();
    ends.push_back(out.bytes().size());
  }
  return {out.bytes(), ends};
}

RowBits ReadRuns(std::span<const uint8_t> bytes, size_t rows) {
  BitReader in(bytes);
  RowBits found(WordsFor(rows));
  const uint32_t runs = in.Get();
  const auto order = static_cast<int>(std::min<uint32_t>(in.Get(), kMostOrder));
  size_t row = 0;
  for (uint32_t run = 0; run < runs && row < rows; ++run) {
    row += in.Get(order);
    for (const size_t end = std::min(row + in.Get() + 1, rows); row < end; ++row) {
      SetRow(found, row);
    }
  }
  return found;
}

}  // namespace ufl::estimate
