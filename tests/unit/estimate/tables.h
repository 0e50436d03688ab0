#pragma once

// Small tables of integers, their models, and true counts by brute force.

#include <algorithm>
#include <cstring>
#include <deque>
#include <limits>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include "core/estimate/learn.h"
#include "core/estimate/model.h"

namespace ufl::estimate {

inline constexpr int kNull = std::numeric_limits<int>::min();
using Row = std::vector<int>;

// `low <= column <= high`.
struct Range {
  size_t column;
  int low;
  int high;
};

class TestTable {
 public:
  template <class MakeRow>
  TestTable(size_t rows, const MakeRow& make_row) {
    std::mt19937 random(7);
    while (rows_.size() < rows) rows_.push_back(make_row(random));
    training_ = {static_cast<uint32_t>(rows), static_cast<double>(rows),
                 static_cast<uint32_t>(rows)};
    for (size_t column = 0; column < rows_[0].size(); ++column) AddColumn(column);
  }

  // Moves the columns, which hold only 0 and 1, into one array: it has element `i` where column
  // `i` had a 1.
  void PackIntoArray() {
    RankedArray array{.elements = {.values = {""}}};
    std::vector<int>& elements = values_.emplace_back(rows_[0].size());
    std::iota(elements.begin(), elements.end(), 0);
    for (const int& element : elements) {
      array.elements.values.emplace_back(reinterpret_cast<const char*>(&element), sizeof element);
    }
    for (const Row& row : rows_) {
      for (const int element : elements) {
        if (row[element] == 1) array.elements.ranks.push_back(element + 1);
      }
      array.row_ends.push_back(array.elements.ranks.size());
    }
    training_.columns = {{{"", ""}, Vector<uint32_t>(rows_.size(), 1)}};
    training_.arrays = {array};
  }

  [[nodiscard]] const TrainingRows& training() const { return training_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  [[nodiscard]] double Share(const std::vector<Range>& ranges) const {
    const auto passing = std::ranges::count_if(rows_, [&](const Row& row) {
      return std::ranges::all_of(ranges, [&](const Range& range) {
        return row[range.column] >= range.low && row[range.column] <= range.high;
      });
    });
    return static_cast<double>(passing) / training_.table_rows;
  }

 private:
  void AddColumn(size_t index) {
    std::set<int> distinct = {kNull};
    for (const Row& row : rows_) distinct.insert(row[index]);
    const std::vector<int>& sorted = values_.emplace_back(distinct.begin(), distinct.end());
    RankedColumn& column = training_.columns.emplace_back();
    for (const int& value : sorted) {
      column.values.emplace_back(reinterpret_cast<const char*>(&value), sizeof value);
    }
    for (const Row& row : rows_) {
      column.ranks.push_back(std::ranges::lower_bound(sorted, row[index]) - sorted.begin());
    }
  }

  std::vector<Row> rows_;
  std::deque<std::vector<int>> values_;
  TrainingRows training_;
};

inline Span Locate(const Model& model, size_t column, int constant) {
  const auto read = [](std::string_view bytes) {
    int value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    return static_cast<double>(value);
  };
  return model.columns()[column].Locate({[&](std::string_view stored) {
                                           return (read(stored) > constant) -
                                                  (read(stored) < constant);
                                         },
                                         [&](std::string_view low, std::string_view high) {
                                           return (constant - read(low)) / (read(high) - read(low));
                                         }});
}

inline Predicate Where(const Model& model, const std::vector<Range>& ranges) {
  Predicate all = Predicate::EveryRow();
  for (const auto& [column, low, high] : ranges) {
    const auto values =
        ValueSet::Between(Locate(model, column, low).begin, Locate(model, column, high).end);
    all = all.And(Predicate(column, values));
  }
  return all;
}

}  // namespace ufl::estimate
