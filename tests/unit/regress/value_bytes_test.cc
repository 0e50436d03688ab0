#include <gtest/gtest.h>

#include "core/base/error.h"
#include "core/regress/least_squares.h"
#include "core/regress/value_format.h"
#include "drawn_rows.h"

namespace ufl {
namespace {

TEST(StoredBytes, ComeBackUnchangedAndShowAnyDamage) {
  const CofactorMatrix matrix = DrawMatrix(1, 30, 4, true);
  EXPECT_EQ(Format<CofactorMatrix>::FromBytes(Format<CofactorMatrix>::ToBytes(matrix)), matrix);
  const Model model = FitLeastSquares(matrix, AllFeatures(matrix));
  const std::string bytes = Format<Model>::ToBytes(model);
  EXPECT_EQ(Format<Model>::FromBytes(bytes), model);
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 1;
    EXPECT_THROW((void)Format<Model>::FromBytes(flipped), Error) << at;
    EXPECT_THROW((void)Format<Model>::FromBytes(bytes.substr(0, at)), Error) << at;
  }
}

TEST(StoredBytes, AreCheckedEvenUnderTheRightHash) {
  CofactorMatrix matrix = DrawMatrix(1, 30, 4, true);
  std::string bytes = Format<CofactorMatrix>::ToBytes(matrix);
  // Five columns, the first of which has a name of one letter, become four billion.
  bytes.replace(bytes.find(std::string_view("\5\0\0\0\1\0\0\0a", 9)), 4, "\xFF\xFF\xFF\xFF");
  Format<CofactorMatrix>::Seal(bytes);
  EXPECT_THROW((void)Format<CofactorMatrix>::FromBytes(bytes), Error);
  matrix.terms.back().feature = 99;
  Attempt attempt;
  attempt.groups.Add({.cofactors = matrix});
  bytes = Format<Attempt>::ToBytes(attempt);
  EXPECT_THROW((void)Format<Attempt>::FromBytes(bytes), Error);
}

}  // namespace
}  // namespace ufl
