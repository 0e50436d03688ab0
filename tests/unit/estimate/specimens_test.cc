#include "core/estimate/specimens.h"

#include <gtest/gtest.h>

#include <cstring>

#include "core/estimate/cell_verdicts.h"
#include "core/estimate/close_columns.h"
#include "core/estimate/fact_counter.h"
#include "tables.h"

namespace ufl::estimate {
namespace {

enum : uint8_t { kKind, kBegin, kEnd, kApart };

// Blocks of ten numbers that follow each other, each with a kind and an unrelated number.
const TestTable& Blocks() {
  static const TestTable table(20'000, [next = std::make_shared<int>()](std::mt19937& random) {
    const int begin = 10 * (*next)++;
    return Row{begin / 10 % 50, begin, begin + 9, static_cast<int>(random() % 200'000)};
  });
  return table;
}

const Model& BlocksModel() {
  static const LearnedModel learned = Learn(Blocks().training(), {.budget = 256 << 10});
  static const Model model(learned.bytes);
  return model;
}

int NumberIn(std::string_view bytes) {
  int number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::optional<double> ShareOfCells(size_t column, bool (*test)(int)) {
  const auto cells = JudgeCells(BlocksModel(), column, [&](const SpecimenValue& value) {
    return std::optional(test(NumberIn(value.bytes)));
  });
  if (!cells) return std::nullopt;
  return BlocksModel().Share(Predicate(column, cells->when_true));
}

double RowsWithGaps(const std::vector<Range>& ranges) {
  const Predicate rows = Where(BlocksModel(), ranges);
  const auto are_alike = [](size_t, size_t) { return true; };
  const auto number_of = [](size_t, std::string_view bytes) -> double { return NumberIn(bytes); };
  return 20'000 * BlocksModel().Share(rows) *
         CloseColumnsFactor(BlocksModel(), rows, {are_alike, number_of});
}

TEST(Specimens, AreRowsOfTheTable) {
  const Specimens& specimens = BlocksModel().specimens();
  EXPECT_TRUE(specimens.CellsTellValues(kKind));
  ASSERT_GT(specimens.Known(kEnd), 500);
  for (size_t i = 0; i < std::min(specimens.Known(kBegin), specimens.Known(kEnd)); ++i) {
    const auto value = [&](size_t column) {
      return NumberIn(specimens.Value(column, i).value_or(SpecimenValue{0, "none"}).bytes);
    };
    ASSERT_EQ(value(kEnd), value(kBegin) + 9);
    ASSERT_EQ(value(kKind), value(kBegin) / 10 % 50);
  }
}

TEST(Specimens, AreTriedOnlyAmongTheGivenRowsAndWithinTheAllowance) {
  const Model& model = BlocksModel();
  const RowBits rows = model.sample().Rows(Where(model, {{kKind, 7, 7}}), Sample::Cells::kTouched);
  const Tally tally =
      model.specimens().Try(rows, model.specimens().Known(kKind), 40, [&](size_t i) {
        const auto value = model.specimens().Value(kKind, i);
        return std::optional(value && NumberIn(value->bytes) == 7);
      });
  EXPECT_EQ(tally.trials, 40);
  EXPECT_EQ(tally.hits, 40);
}

TEST(Specimens, StayWithinTheBudget) {
  for (const size_t budget : {8 << 10, 20 << 10, 100 << 10}) {
    EXPECT_LE(Learn(Blocks().training(), {.budget = budget}).bytes.size(), budget);
  }
}

TEST(Tally, KeepsAGuessThatExplainsItAndDropsOneThatDoesNot) {
  EXPECT_DOUBLE_EQ((Tally{0, 1000}.Share(1e-6)), 1e-6);
  EXPECT_NEAR((Tally{2, 1000}.Share(0.001)), 0.001, 0.0002);
  EXPECT_NEAR((Tally{20, 20}.Share(0.004)), 1, 0.05);
  EXPECT_LT((Tally{0, 1000}.Share(0.3)), 0.001);
  EXPECT_DOUBLE_EQ((Tally{3, 10, 1}.Share(0.5)), 0.3);
}

TEST(JudgeCells, TakesATestThatFollowsTheCells) {
  EXPECT_NEAR(ShareOfCells(kKind, [](int kind) { return kind % 2 == 0; }).value_or(0), 0.5, 1e-9);
  EXPECT_NEAR(ShareOfCells(kBegin, [](int at) { return at / 2000 == 7; }).value_or(0), 0.01, 0.002);
}

TEST(JudgeCells, DeclinesATestThatDoesNot) {
  EXPECT_FALSE(ShareOfCells(kBegin, [](int begin) { return begin % 20 == 0; }));
  EXPECT_FALSE(ShareOfCells(kApart, [](int number) { return number % 97 == 0; }));
  EXPECT_FALSE(ShareOfCells(kBegin, [](int begin) { return begin < 0; }));
}

TEST(CloseColumns, FindTheOneBlockAroundAPoint) {
  for (int point = 1005; point < 200'000; point += 19'010) {
    EXPECT_NEAR(RowsWithGaps({{kBegin, -1, point}, {kEnd, point, 300'000}}), 1.5, 1.5) << point;
  }
}

TEST(CloseColumns, LeaveOtherColumnsAlone) {
  const std::vector<Range> ranges = {{kBegin, 1005, 1055}, {kApart, 5, 100'005}};
  EXPECT_EQ(RowsWithGaps(ranges), 20'000 * BlocksModel().Share(Where(BlocksModel(), ranges)));
}

TEST(FactCounter, KeepsFrequentFactsAndTheMeanOfTheRest) {
  FactCounter counter;
  for (uint32_t row = 0; row < 1000; ++row) {
    counter.Add(row, 0.001, {1, 10 + row % 2});
    counter.Add(row, 0.001, {1, 10 + row % 2});
    counter.Add(row, 0.001, {2, 100 + row});
  }
  const std::vector<FactShare> shares = counter.Frequent(100, 1e6);
  ASSERT_EQ(shares.size(), 3);
  EXPECT_EQ(shares[0].hash, 2);
  EXPECT_NEAR(shares[0].share, 1e-6, 1e-9);
  EXPECT_NEAR(shares[1].share, 0.5, 1e-6);
}

}  // namespace
}  // namespace ufl::estimate
