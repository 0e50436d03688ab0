#include "core/estimate/drawn_queries.h"

#include <algorithm>
#include <random>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

constexpr size_t kMostConditions = 12;
constexpr size_t kMostFlags = 16;
// With so many columns of two values, a table counts as binary data.
constexpr size_t kManyBinaryColumns = 8;
constexpr int kTriesPerFlag = 64;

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

class Drawer {
 public:
  Drawer(const CodedTable& table, const Split& split)
      : table_(table), split_(split), random_(table.rows) {
    std::vector<double> rows;
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column column = table.columns[index].View();
      if (column.cells() > (column.has_nulls() ? 1 : 2)) varied_.push_back(index);
      if (column.cells() != kPresent + 1) continue;
      flags_.push_back(index);
      rows.push_back(column.RowsIn(kPresent));
    }
    if (flags_.size() < kManyBinaryColumns) {
      flags_.clear();
      rows.clear();
    }
    for (size_t item = 0; item < table.items.size(); ++item) {
      flags_.push_back(table.columns.size() + item);
      rows.push_back(static_cast<double>(table.items[item].size()));
    }
    by_frequency_ = {rows.begin(), rows.end()};
  }

  [[nodiscard]] bool has_flags() const { return !flags_.empty(); }

  Predicate Draw() {
    query_ = Predicate::EveryRow();
    const uint32_t row = DrawRow();
    if (has_flags() && (varied_.size() < 2 || random_() % 4 > 0)) {
      AddFlags(row);
      if (random_() % 8 == 0) AddRanges(row, 1);
    } else if (varied_.size() >= 2) {
      AddRanges(row, 2 + random_() % (std::min(varied_.size(), kMostConditions) - 1));
    }
    return query_;
  }

 private:
  uint32_t DrawRow() {
    const bool seen = std::bernoulli_distribution(split_.seen_weight)(random_);
    return seen ? random_() % split_.seen_rows
                : split_.seen_rows + random_() % (table_.rows - split_.seen_rows);
  }

  void AddRanges(uint32_t row, size_t length) {
    const bool mixes_rows = random_() % 5 == 0;
    for (size_t i = 0; i < std::min(length, varied_.size()); ++i) {
      std::swap(varied_[i], varied_[i + random_() % (varied_.size() - i)]);
      if (mixes_rows) row = DrawRow();
      const CodedColumn& column = table_.columns[varied_[i]];
      query_ = query_.And({varied_[i], DrawValues(column, column.cells[row], random_)});
    }
  }

  // Flags come in proportion to their frequency, as in the paper, with the row's values. A third of
  // the queries are short and ask only for flags that the row has.
  void AddFlags(uint32_t row) {
    const bool only_present = random_() % 3 == 0;
    const size_t length = 2 + random_() % (only_present ? 2 : kMostFlags - 1);
    for (size_t i = 0; i < length; ++i) {
      for (int tries = 0; tries < kTriesPerFlag; ++tries) {
        const size_t flag = flags_[by_frequency_(random_)];
        const uint32_t cell = table_.CellOf(flag, row);
        if (only_present && cell != kPresent) continue;
        if (query_.AnyCondition([&](const Condition& each) { return each.column == flag; }))
          continue;
        query_ = query_.And({flag, ValueSet::Between(cell, cell + 1)});
        break;
      }
    }
  }

  const CodedTable& table_;
  Split split_;
  std::mt19937 random_;
  std::vector<size_t> varied_;
  std::vector<size_t> flags_;  // Booleans and arrays' elements.
  std::discrete_distribution<size_t> by_frequency_;
  Predicate query_;
};

}  // namespace

std::vector<Predicate> DrawQueries(const CodedTable& table, const Split& split, size_t count) {
  Drawer drawer(table, split);
  // Those on flags spread over more kinds.
  std::vector<Predicate> queries(drawer.has_flags() ? 2 * count : count);
  for (Predicate& query : queries) {
    Poll();
    query = drawer.Draw();
  }
  return queries;
}

}  // namespace ufl::estimate
