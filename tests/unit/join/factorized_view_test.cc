#include "core/join/factorized_view.h"

#include <gtest/gtest.h>

#include <array>

#include "../table/test_table.h"
#include "core/base/error.h"
#include "core/join/join_walk.h"
#include "core/join/view_browser.h"

namespace ufl {
namespace {

// Facts, the items that they refer to, and a list of keys that are banned.
class FactorizedViewTest : public testing::Test {
 protected:
  FactorizedViewTest() {
    Fill(0, {{1, 1, 2, 3, 4, 1}, {7, 8, 7, 7, 7, 9}}, {10, 20, 30, 40, 50, 60});
    Fill(1, {{1, 1, 2, 5}}, {1, 2, 4, 8});
    Fill(2, {{9}}, {0});
  }

  void Fill(size_t input, std::vector<std::vector<int64_t>> keys, std::vector<double> values) {
    tables_[input].rows = values.size();
    tables_[input].key_columns = std::move(keys);
    tables_[input].value_columns = {std::move(values)};
  }

  std::array<TestTable, 3> tables_;
  std::array<RowSource*, 3> sources_ = {tables_.data(), &tables_[1], &tables_[2]};
  JoinTree tree_ =
      BuildJoinTree({{"facts", 3, {0, 1}}, {"items", 2, {0}}, {"banned", 1, {1}, JoinKind::kAnti}})
          .value_or(JoinTree());
};

TEST_F(FactorizedViewTest, HoldsEachRowOfTheJoinOnceAndNoOther) {
  const FactorizedView view(tree_, sources_);
  ASSERT_EQ(view.tree().size(), 2U);
  EXPECT_EQ(view.RowsOf(0).values[0].high, (Vector<double>{10, 20, 30}));
  EXPECT_EQ(view.RowsOf(1).values[0].high, (Vector<double>{1, 2, 4}));
}

TEST_F(FactorizedViewTest, IsWalkedWithoutItsInputs) {
  const FactorizedView view(tree_, sources_);
  EXPECT_EQ(JoinWalk(view.tree(), view.sources()).Count(), 5);
  EXPECT_EQ(tables_[0].scans, 1);
  EXPECT_EQ(tables_[1].scans, 2);
}

TEST_F(FactorizedViewTest, TotalsAreThoseOfTheFlatJoin) {
  const FactorizedView view(tree_, sources_);
  const ViewBrowser browser(view, {{}, {}, {}});
  const PieceTotals totals = browser.Totals(browser.Root());
  EXPECT_EQ(totals.rows, 5);
  ASSERT_EQ(totals.sums.size(), 2U);
  EXPECT_EQ(totals.sums[0].value, 2 * (10 + 20) + 30);
  EXPECT_EQ(totals.sums[1].value, 2 * (1 + 2) + 4);

  std::vector<int64_t> rows;
  browser.ForEachChild(browser.Root(),
                       [&](const ViewPiece& piece) { rows.push_back(browser.Totals(piece).rows); });
  EXPECT_EQ(rows, (std::vector<int64_t>{4, 1}));
}

TEST_F(FactorizedViewTest, IsHeldToTheMemoryLimit) {
  constexpr size_t kRows = 100000;
  Fill(0, {std::vector<int64_t>(kRows, 1), std::vector<int64_t>(kRows, 7)},
       std::vector<double>(kRows));
  const MemoryLimit limit(kRows * sizeof(double));
  EXPECT_EQ(JoinWalk(tree_, sources_).Count(), 2 * kRows);
  EXPECT_THROW(FactorizedView(tree_, sources_), Error);
}

}  // namespace
}  // namespace ufl
