#include "core/estimate/drawn_queries.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace ufl::estimate {
namespace {

constexpr size_t kMostConditions = 6;

// A range whose width, as a share of the rows, is more often small than large.
ValueSet DrawValues(const CodedColumn& column, uint16_t cell, std::mt19937& random) {
  const std::vector<uint32_t>& ends = column.row_ends;
  const bool few_values = ends.size() <= 32;
  if (cell == 0 || random() % 4 < (few_values ? 3U : 1U)) return ValueSet::Between(cell, cell + 1);
  const double root = std::uniform_real_distribution()(random);
  const double reach = root * root * ends.back() / 2;
  const auto cell_of = [&](double row) {
    return static_cast<double>(std::upper_bound(ends.begin(), ends.end(), row) - ends.begin());
  };
  const double low = random() % 4 == 0 ? 0 : cell_of(ends[cell - 1] - reach);
  const double high = random() % 4 == 0 ? kLineEnd : cell_of(ends[cell] - 1 + reach) + 1;
  return ValueSet::Between(std::max(low, kFirstValue), high);
}

}  // namespace

std::vector<Conjunction> DrawQueries(std::span<const CodedColumn> columns, size_t count) {
  if (columns.size() < 2) return {};
  const size_t rows = columns[0].cells.size();
  const size_t longest = std::min(columns.size(), kMostConditions);
  std::mt19937 random(rows);
  std::vector<size_t> order(columns.size());
  std::iota(order.begin(), order.end(), 0);

  std::vector<Conjunction> queries(count);
  for (Conjunction& query : queries) {
    const bool mixes_rows = random() % 5 == 0;
    const size_t length = 2 + random() % (longest - 1);
    size_t row = random() % rows;
    for (size_t i = 0; i < length; ++i) {
      std::swap(order[i], order[i + random() % (order.size() - i)]);
      if (mixes_rows) row = random() % rows;
      const CodedColumn& column = columns[order[i]];
      query.push_back({order[i], DrawValues(column, column.cells[row], random)});
    }
  }
  return queries;
}

}  // namespace ufl::estimate
