#include "core/regress/matrix_algebra.h"

#include <gtest/gtest.h>

#include "core/base/error.h"
#include "summed.h"

namespace ufl {
namespace {

CofactorMatrix Of(const std::vector<double>& numbers, const std::vector<double>& levels) {
  return OneTable({numbers, levels}, {false, true}).Sum({.precise = true}).groups.Take(0).cofactors;
}

CofactorMatrix Apply(const CofactorMatrix& a, Sign sign, const CofactorMatrix& b) {
  return Combine(a, sign, b, kOrderAsText, 100);
}

void ExpectSameSums(const CofactorMatrix& a, const CofactorMatrix& b) {
  ASSERT_EQ(a.columns, b.columns);
  ASSERT_EQ(a.rows, b.rows);
  for (size_t i = 0; i < a.sums.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) EXPECT_EQ(a.Cofactor(i, j), b.Cofactor(i, j)) << i << " " << j;
  }
}

TEST(Combine, ASumUnitesLevelsInTheirOrder) {
  ExpectSameSums(Apply(Of({1e9, 5}, {3, 2}), Sign::kPlus, Of({-7, 2}, {1, 3})),
                 Of({1e9, 5, -7, 2}, {3, 2, 1, 3}));
}

TEST(Combine, ADifferenceDropsAnEmptiedLevel) {
  ExpectSameSums(Apply(Of({1, 5, -7, 2}, {3, 2, 1, 3}), Sign::kMinus, Of({-7, 2}, {1, 3})),
                 Of({1, 5}, {3, 2}));
}

TEST(Combine, AnEmptyMatrixIsNeutral) {
  const CofactorMatrix some = Of({4, 5}, {1, 2});
  const CofactorMatrix none = Apply(some, Sign::kMinus, some);
  EXPECT_EQ(none.rows.used, 0);
  ExpectSameSums(Apply(none, Sign::kPlus, some), some);
}

TEST(Combine, RefusesToTakeAwayWhatIsNotThere) {
  const CofactorMatrix some = Of({4, 5, 6}, {1, 2, 2});
  EXPECT_THROW(Apply(some, Sign::kMinus, Of({4, 5, 6, 6}, {1, 2, 2, 2})), Error);
  EXPECT_THROW(Apply(some, Sign::kMinus, Of({4}, {3})), Error);
  EXPECT_THROW(Apply(some, Sign::kMinus, Of({400}, {1})), Error);
}

TEST(Combine, RefusesOtherColumns) {
  EXPECT_THROW(Apply(Of({1}, {1}), Sign::kPlus, OneTable({{1}}).SumWithCare()), Error);
  EXPECT_THROW(Apply(Of({1}, {1}), Sign::kPlus, OneTable({{1}, {1}}).SumWithCare()), Error);
}

}  // namespace
}  // namespace ufl
