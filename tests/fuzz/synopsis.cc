// What a table stores for its joins, and estimates of joins between it and a sound partner.

#include "core/estimate/joins/synopsis.h"

#include <array>
#include <optional>

#include "../unit/estimate/tables.h"
#include "core/estimate/joins/join_estimator.h"
#include "target.h"

namespace ufl::estimate {
namespace {

constexpr size_t kRows = 3000;

// Two keys of one domain: a unique one, and a skewed one that refers to it.
Vector<uint8_t> Learned(size_t budget) {
  KeyRows table{.page_ends = {kRows}, .keys = {{.ordered = true}, {.ordered = true}}};
  for (size_t row = 0; row < kRows; ++row) {
    table.keys[0].values.push_back(static_cast<int64_t>(row));
    table.keys[1].values.push_back(row % 9 == 0 ? kNullKey : static_cast<int64_t>(kRows / row));
  }
  const auto keys = BinDomain(std::array<KeyOfTable, 2>{{{&table, 0}, {&table, 1}}}, 16);
  std::optional<TestTable> drawn;
  const auto read = [&](std::span<const uint32_t> rows) -> const TrainingRows& {
    auto next = rows.begin();
    const auto values = [&](std::mt19937& /*random*/) {
      const int row = static_cast<int>(*next++);
      return Row{row % 7, row / 10};
    };
    return drawn.emplace(rows.size(), values).training();
  };
  return LearnSynopsis(keys, table, budget, read);
}

void Estimate(const Selection& left, const Selection& right, JoinEdge edge) {
  JoinEstimator estimator;
  estimator.AddTable(left, 1.5);
  estimator.AddTable(right);
  estimator.AddTable(right);
  // A second edge, by the table's last key, makes a pass over the sample.
  const auto last = static_cast<uint8_t>(left.synopsis().keys().size() - 1);
  std::vector<JoinEdge> edges = {edge};
  if (HaveSameBins(left.synopsis().keys()[last], right.synopsis().keys()[0]))
    edges.push_back({{0, last}, {2, 0}});
  (void)estimator.Matches(edge);
  (void)estimator.LogError(edges);
  for (const auto kind : {JoinEdge::Kind::kInner, JoinEdge::Kind::kLeft, JoinEdge::Kind::kSemi,
                          JoinEdge::Kind::kAnti}) {
    edges[0].kind = kind;
    (void)estimator.Rows(0, edges);
  }
}

void ReadSynopsis(std::string_view input) {
  static const Vector<uint8_t> sound_bytes = Learned(6000);
  static const Synopsis sound(sound_bytes);
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  const Synopsis read(bytes);
  std::vector<Selection> selections = {Selection(read)};
  for (size_t c = 0; c < std::min<size_t>(read.model().columns().size(), 2); ++c) {
    const Predicate filter(c, ValueSet::Between(1, Locate(read.model(), c, 3).end));
    selections.emplace_back(read, filter, c == 0 ? std::optional(100.0) : std::nullopt);
  }
  for (const Selection& selection : selections) {
    Estimate(selection, selection, {{0, 0}, {1, 0}});
    if (!HaveSameBins(read.keys()[0], sound.keys()[1])) continue;
    Estimate(selection, Selection(sound), {{0, 0}, {1, 1}});
    Estimate(Selection(sound), selection, {{0, 1}, {1, 0}});
  }
}

std::vector<std::string> Synopses() {
  std::vector<std::string> seeds;
  for (const size_t budget : {6000, 12000}) {
    const Vector<uint8_t> bytes = Learned(budget);
    Expect(!bytes.empty());
    seeds.emplace_back(bytes.begin(), bytes.end());
  }
  return seeds;
}

const bool kAdded = AddFuzzTarget("join_synopsis", {ReadSynopsis, Synopses});

}  // namespace
}  // namespace ufl::estimate
