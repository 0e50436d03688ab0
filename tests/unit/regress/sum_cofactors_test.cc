#include "core/regress/sum_cofactors.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "core/base/error.h"
#include "summed.h"

namespace ufl {
namespace {

// A tree of tables with repeated and unmatched keys, numbers, levels and missing values.
TestJoin RandomJoin(std::mt19937& random) {
  const size_t count = 1 + random() % 5;
  TestJoin join{std::vector<JoinInput>(count), std::vector<TestTable>(count)};
  for (size_t t = 0; t < count; ++t) {
    join.inputs[t].size = static_cast<double>(random() % 10);
    if (t == 0) continue;
    join.inputs[t].classes.push_back(static_cast<int>(t));
    join.inputs[random() % t].classes.push_back(static_cast<int>(t));
  }
  for (size_t t = 0; t < count; ++t) {
    TestTable& table = join.tables[t];
    table.rows = t == 0 ? 1 + random() % 400 : 2 + random() % 7;
    table.key_columns.assign(join.inputs[t].classes.size(), std::vector<int64_t>(table.rows));
    for (auto& keys : table.key_columns) std::ranges::generate(keys, [&] { return random() % 3; });
    table.value_columns.assign(random() % 6, std::vector<double>(table.rows));
    for (auto& values : table.value_columns) {
      const bool level = table.is_level.emplace_back(random() % 4 == 0);
      const double missing = level ? 0 : NAN;
      std::ranges::generate(values, [&] {
        return random() % 30 == 0 ? missing : static_cast<double>(1 + random() % (level ? 3 : 9));
      });
    }
  }
  return join;
}

// The sums over the join, row by row.
struct FlatSums {
  const TestJoin& join;
  std::map<std::pair<std::string, std::string>, double> cells;
  RowTally rows;
  std::vector<size_t> chosen;

  void Extend(const std::map<int, int64_t>& bound) {
    const size_t t = chosen.size();
    if (t == join.tables.size()) return AddRow();
    for (size_t row = 0; row < join.tables[t].rows; ++row) {
      std::map<int, int64_t> next = bound;
      bool joins = true;
      for (size_t k = 0; k < join.inputs[t].classes.size(); ++k) {
        const int64_t key = join.tables[t].key_columns[k][row];
        joins &= next.try_emplace(join.inputs[t].classes[k], key).first->second == key;
      }
      chosen.push_back(row);
      if (joins) Extend(next);
      chosen.pop_back();
    }
  }

  void AddRow() {
    std::vector<std::pair<std::string, double>> terms = {{kInterceptName, 1}};
    for (size_t t = 0; t < chosen.size(); ++t) {
      for (size_t c = 0; c < join.tables[t].value_columns.size(); ++c) {
        const double value = join.tables[t].value_columns[c][chosen[t]];
        const std::string name(1, static_cast<char>('a' + terms.size() - 1));
        if (!(value > 0)) return static_cast<void>(++rows.dropped);
        terms.push_back(join.tables[t].is_level[c]
                            ? std::pair(name + "=" + std::to_string(static_cast<int>(value)), 1.0)
                            : std::pair(name, value));
      }
    }
    ++rows.used;
    for (size_t i = 0; i < terms.size(); ++i) {
      for (size_t j = 0; j <= i; ++j)
        cells[{terms[i].first, terms[j].first}] += terms[i].second * terms[j].second;
    }
  }
};

void ExpectSame(const CofactorMatrix& matrix, FlatSums flat, double tolerance) {
  ASSERT_EQ(matrix.rows.used, flat.rows.used);
  ASSERT_EQ(matrix.rows.dropped, flat.rows.dropped);
  const auto name = [&](size_t i) { return i == 0 ? kInterceptName : matrix.TermName(i - 1); };
  for (size_t i = 0; i < matrix.sums.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      const auto cell = flat.cells.extract({name(i), name(j)});
      const DoubleDouble error = matrix.Cofactor(i, j) - DoubleDouble{cell ? cell.mapped() : 0};
      ASSERT_LE(std::abs(error.hi), tolerance * static_cast<double>(flat.rows.used))
          << name(i) << " " << name(j);
    }
  }
  EXPECT_TRUE(flat.cells.empty());
}

TEST(SumCofactors, EqualsTheFlatJoinWithAnyCare) {
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    TestJoin join = RandomJoin(random);
    FlatSums flat{join};
    flat.Extend({});
    ExpectSame(join.Sum({}).groups.Take(0).cofactors, flat, 1e-12);
    ExpectSame(join.Sum({.precise = true}).groups.Take(0).cofactors, flat, 1e-26);
    ExpectSame(join.Sum({.reduced = true}).groups.Take(0).cofactors, flat, 1e-12);
  }
}

// Facts with one number, joined to two tables of one number each. The first sends its means up.
TestJoin Star(size_t facts, const std::vector<double>& first,
              const std::vector<int64_t>& first_keys) {
  TestJoin join{{{"facts", 9, {0, 1}}, {"first", 1, {0}}, {"second", 1, {1}}},
                std::vector<TestTable>(3)};
  TestTable& root = join.tables[0];
  root.rows = facts;
  root.key_columns.resize(2);
  root.value_columns.resize(1);
  for (int64_t i = 0; i < static_cast<int64_t>(facts); ++i) {
    root.key_columns[0].push_back(i % 2);
    root.key_columns[1].push_back(i / 2 % 2);
    root.value_columns[0].push_back(i % 7 == 0 ? 0 : 0.1);
  }
  join.tables[1].rows = first.size();
  join.tables[1].key_columns = {first_keys};
  join.tables[1].value_columns = {first};
  join.tables[2].rows = 2;
  join.tables[2].key_columns = {{0, 1}};
  join.tables[2].value_columns = {{0, 1}};
  return join;
}

TEST(SumCofactors, PlainDoublesDoNotDriftWhenFewKeysTakeAllRows) {
  TestJoin join = Star(2000000, {0, 0.3}, {0, 1});
  const CofactorMatrix fast = join.Sum({}).groups.Take(0).cofactors;
  const CofactorMatrix precise = join.Sum({.precise = true}).groups.Take(0).cofactors;
  for (size_t i = 0; i < fast.sums.cells().size(); ++i) {
    EXPECT_NEAR(fast.sums.cells()[i].hi / precise.sums.cells()[i].hi, 1, 3e-15) << i;
  }
}

TEST(SumWithEnoughCare, ReadsWellConditionedFactsOnce) {
  TestJoin join = Star(1000, {0, 0.3}, {0, 1});
  EXPECT_EQ(join.SumWithCare().rows.used, 1000);
  EXPECT_EQ(join.tables[0].scans, 1);
}

TEST(SumWithEnoughCare, RepeatsPreciselyWhenColumnsAreNearlyCollinear) {
  TestJoin join = OneTable({{1, 2, 3, 4, 5}, {1, 2, 3.0001, 4, 5}});
  EXPECT_LT(join.SumWithCare().terms[0].noise, 1e-25);
  EXPECT_EQ(join.tables[0].scans, 2);
}

TEST(SumWithEnoughCare, ARowThatTheJoinDropsSetsNoShift) {
  for (const double stray : {1e300, 1e12, double{INFINITY}}) {
    const CofactorMatrix matrix = Star(1000, {stray, 1, 2}, {7, 0, 1}).SumWithCare();
    EXPECT_EQ(matrix.Cofactor(2, 2).hi, 2500) << stray;
  }
}

TEST(SumWithEnoughCare, RefusesValuesWhoseSquaresADoubleCannotHold) {
  for (const double scale : {1e200, 1e-200, double{INFINITY}}) {
    EXPECT_THROW(static_cast<void>(OneTable({{scale, 2 * scale, 0}}).SumWithCare()), Error)
        << scale;
  }
}

}  // namespace
}  // namespace ufl
