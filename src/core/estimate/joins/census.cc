#include "core/estimate/joins/census.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

constexpr size_t kRowsAtOnce = 1024;
constexpr double kLeastDistinct = 0.95;
constexpr double kLeastFound = 0.5;

}  // namespace

size_t Degrees::Present() const {
  return std::count_if(rows.begin() + 1, rows.end(), [](uint32_t count) { return count > 0; });
}

size_t Degrees::RowsWithKey() const {
  return std::accumulate(rows.begin() + 1, rows.end(), size_t{0});
}

Census::Census(std::span<const KeyOfTable> columns) : columns_(columns) {
  std::array<bool, kRowsAtOnce> missing{};
  for (const KeyOfTable& column : columns) {
    const std::span<const int64_t> values = column.values().values;
    const std::span<uint32_t> numbers = numbers_.emplace_back(values.size());
    for (size_t first = 0; first < values.size(); first += kRowsAtOnce) {
      Poll();
      const size_t count = std::min(kRowsAtOnce, values.size() - first);
      std::ranges::transform(values.subspan(first, count), missing.begin(),
                             [](int64_t value) { return value == kNullKey; });
      index_.Insert(std::array{KeyColumn{&values[first], missing.data()}},
                    numbers.subspan(first, count));
    }
  }
}

Degrees Census::Count(size_t column) const {
  const KeyRows& table = *columns_[column].table;
  Degrees degrees{table.share, Vector<uint32_t>(keys())};
  Poll();
  for (const uint32_t key : numbers_[column]) ++degrees.rows[key];
  if (table.is_whole()) return degrees;

  degrees.pages.resize(keys());
  Vector<uint32_t> last_page_end(keys());
  uint32_t row = 0;
  for (const uint32_t end : table.page_ends) {
    Poll();
    for (; row < end; ++row) {
      const uint32_t key = numbers_[column][row];
      degrees.pages[key] += std::exchange(last_page_end[key], end) != end ? 1 : 0;
    }
  }
  return degrees;
}

bool SeemsToRefer(const KeyOfTable& from, const KeyOfTable& to) {
  const std::array columns{to, from};
  const Census census(columns);
  const Degrees targets = census.Count(0);
  const Degrees sources = census.Count(1);
  double found = 0;
  for (size_t key = 1; key < census.keys(); ++key) {
    found += targets.rows[key] > 0 ? sources.rows[key] : 0;
  }
  return found > 0 && found >= kLeastFound * targets.share * sources.RowsWithKey() &&
         targets.Present() >= kLeastDistinct * targets.RowsWithKey();
}

}  // namespace ufl::estimate
