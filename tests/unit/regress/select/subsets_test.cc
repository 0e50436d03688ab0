#include "core/regress/select/subsets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "../drawn_rows.h"
#include "core/regress/inference.h"
#include "core/regress/least_squares.h"

namespace ufl {
namespace {

double Aic(const CofactorMatrix& matrix, const Design& design) {
  return Summarize(FitLeastSquares(matrix, design)).aic.value_or(NAN);
}

// Of every subset that has the first feature, in order.
std::vector<double> AllAics(const CofactorMatrix& matrix, const Design& all) {
  std::vector<double> aics;
  for (size_t bits = 1; bits < size_t{1} << all.features.size(); bits += 2) {
    Design design;
    for (size_t f = 0; f < all.features.size(); ++f) {
      if ((bits >> f & 1) != 0) design.features.push_back(all.features[f]);
    }
    aics.push_back(Aic(matrix, design));
  }
  std::ranges::sort(aics);
  return aics;
}

TEST(BestSubsets, FindsWhatFittingEverySubsetFinds) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const bool aliased = seed % 2 == 0;
    const CofactorMatrix matrix = DrawMatrix(seed, 50, 11, aliased);
    const Design all = AllFeatures(matrix);
    const std::vector<double> aics = AllAics(matrix, all);
    // Aliased subsets tie, and not all of them are listed.
    const size_t top = aliased ? 1 : 20;
    const std::vector<Design> best =
        BestSubsets(matrix, all, std::span(all.features).first(1), Criterion::kAic, top);
    ASSERT_EQ(best.size(), top);
    for (size_t i = 0; i < top; ++i) EXPECT_NEAR(Aic(matrix, best[i]), aics[i], 1e-8) << seed;
  }
}

}  // namespace
}  // namespace ufl
