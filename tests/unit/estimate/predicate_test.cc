#include "core/estimate/predicate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <random>

namespace ufl::estimate {
namespace {

constexpr size_t kCells = 4;
constexpr size_t kPoints = kCells * kCells * kCells;
using Points = std::bitset<kPoints>;

size_t CellOf(size_t point, size_t column) { return point >> (2 * column) & 3; }

bool Holds(const ValueSet& values, size_t cell) {
  const double middle = static_cast<double>(cell) + 0.5;
  return std::ranges::any_of(values.spans(),
                             [&](Span span) { return span.begin < middle && middle < span.end; });
}

struct Formula {
  Predicate predicate;
  Points truth;
};

Formula Draw(std::mt19937& random, int depth) {
  if (depth == 0) {
    const size_t column = random() % 3;
    const auto begin = static_cast<double>(random() % kCells);
    ValueSet values = ValueSet::Between(begin, begin + static_cast<double>(random() % 3));
    if (random() % 2 == 0) values = ~values;
    Points truth;
    for (size_t point = 0; point < kPoints; ++point) {
      truth[point] = Holds(values, CellOf(point, column));
    }
    return {Predicate(column, values), truth};
  }
  const Formula left = Draw(random, depth - 1);
  const Formula right = Draw(random, depth - 1);
  const bool both = random() % 2 == 0;
  const Predicate joined =
      both ? left.predicate.And(right.predicate) : left.predicate.Or(right.predicate);
  return {joined, both ? left.truth & right.truth : left.truth | right.truth};
}

TEST(Predicate, HoldsEachRowOfAFormulaInExactlyOneTerm) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Formula formula = Draw(random, 3);
    for (size_t point = 0; point < kPoints; ++point) {
      const auto terms = std::ranges::count_if(formula.predicate.terms(), [&](const auto& term) {
        return std::ranges::all_of(term, [&](const Condition& condition) {
          return Holds(condition.values, CellOf(point, condition.column));
        });
      });
      ASSERT_EQ(terms, formula.truth[point] ? 1 : 0) << "trial " << trial;
    }
  }
}

TEST(Predicate, AlternativesOnOneColumnStayOneTerm) {
  Predicate any;
  for (int value = 1; value < 200; value += 2) {
    any = any.Or(Predicate(0, ValueSet::Between(value, value + 1)));
  }
  ASSERT_EQ(any.terms().size(), 1);
  EXPECT_EQ(any.terms()[0][0].values.spans().size(), 100);
}

TEST(Predicate, BecomesATreePastItsLimit) {
  Predicate any;
  for (size_t column = 0; column < 16; ++column) any = any.Or(Predicate(column, ValueSet::Null()));
  EXPECT_EQ(any.terms().size(), 16);
  for (size_t column = 16; column < 99; ++column) any = any.Or(Predicate(column, ValueSet::Null()));
  EXPECT_TRUE(any.is_tree() && any.terms().empty() && !any.needs_all());
  EXPECT_TRUE(any.AnyCondition([](const Condition& each) { return each.column == 98; }));
}

TEST(ValueSet, RoundsToCells) {
  const ValueSet values({{1.5, 4.25}, {6.25, 6.5}});
  EXPECT_EQ(values.TouchedCells(), ValueSet({{1, 5}, {6, 7}}));
  EXPECT_EQ(values.WholeCells(), ValueSet::Between(2, 4));
}

}  // namespace
}  // namespace ufl::estimate
