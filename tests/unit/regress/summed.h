#pragma once

// Matrices of tables in memory, for tests.

#include <set>
#include <string>
#include <vector>

#include "../table/test_table.h"
#include "core/regress/sum_cofactors.h"

namespace ufl {

inline constexpr auto kNameByCode = [](Place /*place*/, uint32_t code) {
  return std::to_string(code);
};

inline constexpr auto kOrderAsText = [](const Column& /*column*/,
                                        std::span<const std::string_view> levels) {
  const std::set<std::string_view> sorted(levels.begin(), levels.end());
  std::vector<size_t> ranks;
  for (const std::string_view level : levels)
    ranks.push_back(std::distance(sorted.begin(), sorted.find(level)));
  return ranks;
};

// Every value column of every table is a feature, named a, b, c…
struct TestJoin {
  std::vector<JoinInput> inputs;
  std::vector<TestTable> tables;

  [[nodiscard]] CofactorSpec Spec() const {
    CofactorSpec spec;
    for (size_t t = 0; t < tables.size(); ++t) {
      for (size_t c = 0; c < tables[t].value_columns.size(); ++c) {
        const bool level = c < tables[t].is_level.size() && tables[t].is_level[c];
        spec.shape.features.push_back({spec.places.size()});
        spec.shape.columns.push_back({std::string(1, static_cast<char>('a' + spec.places.size())),
                                      level ? ColumnKind::kCategorical : ColumnKind::kFloat8});
        spec.places.push_back({t, c});
      }
    }
    return spec;
  }

  [[nodiscard]] Attempt Sum(Care care) {
    std::vector<RowSource*> sources;
    for (TestTable& table : tables) sources.push_back(&table);
    return SumCofactors(BuildJoinTree(inputs).value(), sources, Spec(), care, kNameByCode,
                        kOrderAsText);
  }

  [[nodiscard]] CofactorMatrix SumWithCare() {
    return SumWithEnoughCare({}, [&](Care care) { return Sum(care); }).Take(0).cofactors;
  }
};

inline TestJoin OneTable(const std::vector<std::vector<double>>& columns,
                         const std::vector<bool>& is_level = {}) {
  TestJoin join{{{"t"}}, std::vector<TestTable>(1)};
  join.tables[0].rows = columns[0].size();
  join.tables[0].value_columns = columns;
  join.tables[0].is_level = is_level;
  return join;
}

}  // namespace ufl
