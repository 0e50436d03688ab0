#include "core/estimate/model.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/error.h"
#include "core/estimate/trial.h"
#include "tables.h"

namespace ufl::estimate {
namespace {

// A kind, a column that follows from it, one that leans on it and has NULLs, and a wide one.
const TestTable& Correlated() {
  static const TestTable table(20'000, [](std::mt19937& random) {
    const auto draw = [&](int bound) { return static_cast<int>(random() % bound); };
    const int kind = draw(20);
    return Row{kind, 2 * kind + draw(2), kind < 3 ? kNull : kind + draw(30), 3 * draw(5000)};
  });
  return table;
}

std::vector<Range> DrawRanges(std::mt19937& random) {
  const Row& row = Correlated().rows()[random() % Correlated().rows().size()];
  std::vector<Range> ranges;
  for (size_t column = 0; column < row.size(); ++column) {
    if (row[column] == kNull || random() % 4 == 0) continue;
    const int reach = static_cast<int>(random() % (column == 3 ? 4000 : 5));
    ranges.push_back({column, row[column] - reach, row[column] + reach});
  }
  return ranges;
}

TEST(Model, KnowsEachColumnByItself) {
  const LearnedModel learned = Learn(Correlated().training(), {.budget = 32 << 10});
  const Model model(learned.bytes);
  for (const Range range : {Range{0, 7, 7}, Range{1, 3, 30}, Range{2, -5, 20}, Range{0, 20, 99}}) {
    EXPECT_NEAR(model.Share(Where(model, {range})), Correlated().Share({range}), 1e-12);
  }
  EXPECT_NEAR(model.Share(Predicate(2, ValueSet::Null())), Correlated().Share({{0, 0, 2}}), 1e-12);
  EXPECT_NEAR(model.Share(Where(model, {{3, 1000, 4000}})), Correlated().Share({{3, 1000, 4000}}),
              0.002);
}

TEST(Model, TheMixtureSeesWhatIndependenceMisses) {
  const LearnedModel learned =
      Learn(Correlated().training(), {.budget = 64 << 10, .clusters = 128});
  const Model model(learned.bytes);
  const std::vector<Range> ranges = {{0, 7, 7}, {1, 14, 14}};
  const Predicate both = Where(model, ranges);
  const double truth = Correlated().Share(ranges);
  EXPECT_NEAR(*model.Share(both, kIndependence), truth / 20, truth / 200);
  EXPECT_NEAR(*model.Share(both, kMixture), truth, truth / 10);
  EXPECT_NEAR(*model.Share(both, kSample), truth, truth / 5);
  EXPECT_LT(model.weights().blends[0][kIndependence], 0.2);
}

TEST(Model, TheStackBeatsItsSampleAndItsIntervalHolds) {
  const LearnedModel learned = Learn(Correlated().training(), {.sample_fraction = 0.05});
  const Model model(learned.bytes);
  ASSERT_EQ(model.sample().rows(), 1000);
  std::mt19937 random(1);
  double stack_error = 0;
  double sample_error = 0;
  int inside = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::vector<Range> ranges = DrawRanges(random);
    const Predicate predicate = Where(model, ranges);
    const double truth = Correlated().Share(ranges);
    const auto error = [&](double share) {
      return std::abs(std::log(std::max(share, 5e-5) / truth));
    };
    stack_error += error(model.Share(predicate));
    sample_error += error(*model.Share(predicate, kSample));
    const auto [low, high] = model.Interval(predicate);
    inside += low <= truth && truth <= high ? 1 : 0;
  }
  EXPECT_LT(stack_error, sample_error / 2);
  EXPECT_GE(inside, 276);
}

TEST(Model, LearnsFromAllRowsAfterATrialOnHalfOfThem) {
  TrainingRows part = Correlated().training();
  EXPECT_EQ(SplitOf(part).seen_rows, 20'000);
  part.table_rows = 2'000'000;
  EXPECT_EQ(SplitOf(part).seen_rows, 10'000);
  const LearnedModel learned = Learn(part, {.budget = 64 << 10, .min_support = 10'000});
  EXPECT_EQ(learned.min_support, 10'000);
  const Model model(learned.bytes);
  const std::vector<Range> ranges = {{0, 7, 7}, {1, 14, 14}};
  const double truth = Correlated().Share(ranges);
  EXPECT_NEAR(*model.Share(Where(model, ranges), kInclusionExclusion), truth, 1e-12);
  EXPECT_NEAR(model.Share(Where(model, ranges)), truth, truth / 10);
}

TEST(Model, TheIntervalOfATableHeldWholeNeverMisses) {
  const LearnedModel learned = Learn(Correlated().training(), {.budget = 256 << 10});
  const Model model(learned.bytes);
  ASSERT_EQ(model.sample().rows(), 20'000);
  for (int low = 0; low < 600; ++low) {
    const std::vector<Range> ranges = {{3, low, low + low % 40}};
    const auto interval = model.Interval(Where(model, ranges));
    ASSERT_LE(interval.low, Correlated().Share(ranges) + 1e-12) << low;
    ASSERT_GE(interval.high, Correlated().Share(ranges) - 1e-12) << low;
  }
}

TEST(Model, AdmitsToGuessingInsideACell) {
  const LearnedModel learned = Learn(Correlated().training(), {.budget = 32 << 10});
  const Model model(learned.bytes);
  EXPECT_FALSE(model.Resolves(Where(model, {{3, 300, 300}})));
  EXPECT_TRUE(model.Resolves(Where(model, {{3, 300, 3000}, {0, 4, 4}})));
  const Span place = Locate(model, 3, 300);
  EXPECT_NEAR(model.columns()[3].Share(AnyOf({place, place})),
              2 * model.columns()[3].Share(AnyOf({place})), 1e-9);
}

TEST(Model, StaysWithinItsBudgetAndIsTheSameEachTime) {
  for (const size_t budget : {4000, 9999, 33'333, 70'000}) {
    const LearnedModel learned = Learn(Correlated().training(), {.budget = budget});
    EXPECT_LE(learned.bytes.size(), budget);
    EXPECT_GT(learned.bytes.size(), budget * 0.7);
    EXPECT_EQ(learned.bytes, Learn(Correlated().training(), {.budget = budget}).bytes);
  }
  EXPECT_THROW((void)Learn(Correlated().training(), {.budget = 500}), Error);
  EXPECT_TRUE(Learn(Correlated().training(), {.budget = 9999, .sample_fraction = 1}).cut_short);
}

TEST(Model, LearnsFromOneRowAndFromNothingButNulls) {
  const TestTable table(1, [](std::mt19937&) { return Row{5, kNull}; });
  const LearnedModel learned = Learn(table.training(), {});
  const Model model(learned.bytes);
  const Predicate five = Where(model, {{0, 5, 5}});
  EXPECT_EQ(model.Share(five.And(Predicate(1, ValueSet::Null()))), 1);
  EXPECT_EQ(model.Share(Where(model, {{0, 5, 5}, {1, 0, 9}})), 0);
}

TEST(Model, RefusesDamagedBytesOrStillAnswersAShare) {
  const LearnedModel learned = Learn(Correlated().training(), {.budget = 4000});
  int refused = 0;
  for (size_t position = 0; position < learned.bytes.size(); ++position) {
    Vector<uint8_t> bytes = learned.bytes;
    bytes[position] ^= 0xC1;
    try {
      const Model model(bytes);
      if (model.columns().size() < 4) continue;
      const double share = model.Share(Where(model, {{0, 3, 9}, {2, 9, 30}, {3, 50, 9000}}));
      ASSERT_TRUE(share >= 0 && share <= 1) << position;
      for (const MemberId member : {kChowLiu, kBayesNet, kMaxEntropy}) {
        (void)model.Share(Where(model, {{0, 3, 3}, {1, 6, 6}}), member);
      }
    } catch (const Error& error) {
      ASSERT_EQ(error.kind, ErrorKind::kDamagedValue);
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace ufl::estimate
