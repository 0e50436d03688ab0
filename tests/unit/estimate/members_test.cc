// Every member against brute force, on a small table of binary data.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/estimate/bit_stream.h"
#include "tables.h"

namespace ufl::estimate {
namespace {

constexpr size_t kItems = 6;
constexpr size_t kRows = 4000;

// Each item leans on the one before it, and on nothing else.
Row Chain(std::mt19937& random) {
  Row row;
  while (row.size() < kItems) {
    row.push_back(random() % 10 < (!row.empty() && row.back() == 1 ? 6U : 2U) ? 1 : 0);
  }
  return row;
}

// The items are independent inside each of two clusters.
Row Clusters(std::mt19937& random) {
  const unsigned tenths = random() % 3 == 0 ? 8 : 1;
  Row row;
  while (row.size() < kItems) row.push_back(random() % 10 < tenths ? 1 : 0);
  return row;
}

// As booleans, and as an array.
class Members : public testing::TestWithParam<bool> {
 protected:
  void LearnFrom(Row (*make_row)(std::mt19937&), const LearnOptions& options) {
    table_.emplace(kRows, make_row);
    if (GetParam()) table_->PackIntoArray();
    learned_ = Learn(table_->training(), options);
    model_.emplace(learned_.bytes);
  }

  [[nodiscard]] static size_t ColumnOf(size_t item) { return GetParam() ? item + 2 : item; }

  // The rows that have, of the items in `asked`, just those in `having`.
  [[nodiscard]] Predicate Term(unsigned asked, unsigned having) const {
    Predicate term = Predicate::EveryRow();
    for (size_t item = 0; item < kItems; ++item) {
      const double cell = (having >> item & 1) != 0 ? kPresent : kAbsent;
      if ((asked >> item & 1) != 0)
        term = term.And({ColumnOf(item), ValueSet::Between(cell, cell + 1)});
    }
    return term;
  }

  [[nodiscard]] double Truth(unsigned asked, unsigned having) const {
    std::vector<Range> ranges;
    for (size_t item = 0; item < kItems; ++item) {
      const int value = static_cast<int>(having >> item & 1);
      if ((asked >> item & 1) != 0) ranges.push_back({item, value, value});
    }
    return table_->Share(ranges);
  }

  [[nodiscard]] double Answer(MemberId member, unsigned asked, unsigned having) const {
    return model_->Share(Term(asked, having), member).value_or(-1);
  }

  // Over all 729 conjunctions.
  template <class Expected>
  [[nodiscard]] double WorstError(MemberId member, const Expected& expected) const {
    double worst = 0;
    for (unsigned asked = 0; asked < 1U << kItems; ++asked) {
      for (unsigned having = 0; having <= asked; ++having) {
        if ((having & ~asked) != 0) continue;
        worst = std::max(worst, std::abs(Answer(member, asked, having) - expected(asked, having)));
      }
    }
    return worst;
  }
  [[nodiscard]] double WorstError(MemberId member) const {
    return WorstError(member,
                      [&](unsigned asked, unsigned having) { return Truth(asked, having); });
  }

  std::optional<TestTable> table_;
  LearnedModel learned_;
  std::optional<Model> model_;
};

INSTANTIATE_TEST_SUITE_P(BooleansAndArrays, Members, testing::Bool());

TEST_P(Members, IndependenceIsTheProductOfTheShares) {
  LearnFrom(Chain, {.clusters = 2});
  const auto product = [&](unsigned asked, unsigned having) {
    double share = 1;
    for (size_t item = 0; item < kItems; ++item) share *= Truth(asked & 1U << item, having);
    return share;
  };
  EXPECT_LT(WorstError(kIndependence, product), 1e-12);
  EXPECT_GT(WorstError(kIndependence), 0.05);
}

TEST_P(Members, ChowLiuFindsTheChainAndSumsItOut) {
  LearnFrom(Chain, {.clusters = 2});
  std::vector<double> joint(1U << kItems);
  for (unsigned row = 0; row < joint.size(); ++row) {
    joint[row] = Truth(1, row);
    for (size_t i = 0; i + 1 < kItems; ++i) joint[row] *= Truth(3U << i, row) / Truth(1U << i, row);
  }
  const auto summed = [&](unsigned asked, unsigned having) {
    double share = 0;
    for (unsigned row = 0; row < joint.size(); ++row)
      share += (row & asked) == having ? joint[row] : 0;
    return share;
  };
  EXPECT_LT(WorstError(kChowLiu, summed), 2e-4);
}

TEST_P(Members, TheMixtureFindsTheClusters) {
  LearnFrom(Clusters, {.clusters = 8});
  EXPECT_LT(WorstError(kMixture), 0.012);
  EXPECT_GT(WorstError(kChowLiu), 0.04);
}

TEST_P(Members, AreExactWithAllRowsAndAllItemsets) {
  LearnFrom(Clusters, {.clusters = 2, .min_support = 1});
  for (const MemberId member : {kSample, kInclusionExclusion, kBayesNet, kMaxEntropy}) {
    EXPECT_LT(WorstError(member), 1e-9) << kMemberNames[member];
  }
}

TEST_P(Members, TheItemsetsAreJustTheFrequentOnes) {
  LearnFrom(Chain, {.clusters = 2, .min_support = 200});
  std::map<unsigned, double> expected;
  for (unsigned items = 1; items < 1U << kItems; ++items) {
    if (Truth(items, items) >= 200.0 / kRows) expected[items] = Truth(items, items);
  }
  std::map<unsigned, double> found;
  model_->itemsets().ForEach([&](std::span<const Item> items, double share) {
    unsigned mask = 0;
    for (const Item item : items) mask |= 1U << (item.column - ColumnOf(0));
    found[mask] = share;
  });
  EXPECT_EQ(found, expected);
  EXPECT_LT(found.size(), 50);

  const auto truncated = [&](unsigned asked, unsigned having) {
    double share = having == 0 ? 1 : 0;
    for (const auto& [items, rows] : expected) {
      if ((items & ~asked) != 0 || (items & having) != having) continue;
      share += std::popcount(items ^ having) % 2 == 0 ? rows : -rows;
    }
    return std::max(share, 0.0);
  };
  EXPECT_LT(WorstError(kInclusionExclusion, truncated), 1e-9);
}

TEST_P(Members, WithOnlyNeighboursFrequentTheGraphicalModelsGiveTheChain) {
  LearnFrom(Chain, {.clusters = 2, .min_support = 620});
  ASSERT_GE(std::min(Truth(0b11000, 0b11000), Truth(0b110000, 0b110000)), 620.0 / kRows);
  ASSERT_LT(Truth(0b101000, 0b101000), 620.0 / kRows);
  double total = 0;
  for (unsigned having = 0; having < 1U << kItems; having += 8) {
    const double chain = Truth(0b11000, having) * Truth(0b110000, having) / Truth(0b10000, having);
    EXPECT_NEAR(Answer(kMaxEntropy, 0b111000, having), chain, 1e-6);
    total += Answer(kBayesNet, 0b111000, having);
  }
  EXPECT_NEAR(total, 1, 1e-9);
  EXPECT_NEAR(Answer(kBayesNet, 0b11000, 0b1000), Truth(0b11000, 0b1000), 1e-9);
  EXPECT_NEAR(Answer(kBayesNet, 0b100001, 1), Truth(1, 1) * Truth(0b100000, 0), 1e-9);
}

TEST_P(Members, TheCompletionFillsRareItemsetsInFromTheMixture) {
  Weights weights;
  weights.blends.fill({0, 0, 0, 0, 0, 1, 1, 1, 1});
  const auto error = [&](unsigned having) {
    return std::abs(model_->Stack(Term(63, having), weights).share - Truth(63, having));
  };
  LearnFrom(Clusters, {.sample_fraction = 0.01, .clusters = 8, .min_support = 1});
  EXPECT_LT(std::max(error(0), error(0b100101)), 2e-4);
  LearnFrom(Clusters, {.sample_fraction = 0.01, .clusters = 8, .min_support = 620});
  EXPECT_LT(error(0), std::abs(Answer(kInclusionExclusion, 63, 0) - Truth(63, 0)) / 5);
}

TEST(Itemsets, RangesAreItemsOfTheSample) {
  const TestTable table(kRows, [](std::mt19937& random) {
    const int x = static_cast<int>(random() % 50);
    return Row{x, x + static_cast<int>(random() % 20), static_cast<int>(random() % 9)};
  });
  const LearnedModel learned = Learn(table.training(), {.clusters = 2});
  const Model model(learned.bytes);
  const std::vector<Range> ranges = {{0, 5, 20}, {1, 10, 55}, {2, 0, 3}};
  for (const MemberId member : {kInclusionExclusion, kBayesNet, kMaxEntropy}) {
    EXPECT_NEAR(*model.Share(Where(model, ranges), member), table.Share(ranges), 1e-9);
  }
}

TEST(Itemsets, ADenseTableRaisesTheThreshold) {
  std::vector<RowBits> items(60, FirstRows(900));
  items.insert(items.begin(), 3, FirstRows(1000));
  const MinedItemsets mined = MineItemsets(items, 1, 5000);
  EXPECT_EQ(mined.threshold, 901);
  EXPECT_EQ(mined.nodes.size(), 7);
}

TEST(BitStream, ReadsWhatWasWritten) {
  BitWriter out;
  const std::vector<uint32_t> numbers = {0, 1, 2, 7, 8, 1000, 1U << 31, UINT32_MAX};
  for (const int order : {0, 3, 24}) {
    for (const uint32_t number : numbers) out.Put(number, order);
  }
  BitReader in(out.bytes());
  for (const int order : {0, 3, 24}) {
    for (const uint32_t number : numbers) EXPECT_EQ(in.Get(order), number);
  }
  EXPECT_FALSE(in.overran());
  (void)in.Get();
  EXPECT_TRUE(in.overran());
}

}  // namespace
}  // namespace ufl::estimate
