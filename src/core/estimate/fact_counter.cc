#include "core/estimate/fact_counter.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "core/base/interrupt.h"
#include "core/estimate/cells.h"

namespace ufl::estimate {
namespace {

// A fact in fewer rows is known better by its topic's mean.
constexpr uint32_t kLeastRows = 4;
constexpr size_t kFactsPerTopic = 8;

struct Count {
  Fact fact;
  uint32_t rows;
  uint32_t last_row;
  double share;
};

// `rare` are of one topic.
FactShare MeanOf(std::span<const Count> rare, double table_rows) {
  Vector<uint32_t> rows;
  double share = 0;
  double seen = 0;
  for (const Count& count : rare) {
    rows.push_back(count.rows);
    share += count.share;
    seen += count.rows;
  }
  const double facts = DistinctValues(rows, std::min(seen / (share * table_rows), 1.0));
  return {rare.front().fact.topic, static_cast<float>(share / facts)};
}

}  // namespace

struct FactCounter::Counts : tsl::robin_map<uint32_t, Count, std::hash<uint32_t>, std::equal_to<>,
                                            CountedAllocator<std::pair<uint32_t, Count>>> {};

FactCounter::FactCounter() : counts_(std::make_unique<Counts>()) {}
FactCounter::FactCounter(FactCounter&&) noexcept = default;
FactCounter& FactCounter::operator=(FactCounter&&) noexcept = default;
FactCounter::~FactCounter() = default;

void FactCounter::Add(uint32_t row, double share, Fact fact) {
  Count& count = (*counts_)[fact.hash];
  if (count.rows > 0 && count.last_row == row) return;
  count = {fact, count.rows + 1, row, count.share + share};
}

std::vector<FactShare> FactCounter::Frequent(size_t limit, double table_rows) const {
  Vector<Count> all;
  for (const auto& [hash, count] : *counts_) all.push_back(count);
  const auto seldom =
      std::ranges::partition(all, [](const Count& each) { return each.rows >= kLeastRows; });
  std::ranges::sort(all.begin(), seldom.begin(), std::greater(), &Count::share);
  const size_t most_topics = limit / kFactsPerTopic;
  const size_t frequent = std::min<size_t>(seldom.begin() - all.begin(), limit - most_topics);

  Poll();
  std::span<Count> rare = std::span(all).subspan(frequent);
  const auto topic_of = [](const Count& count) { return count.fact.topic; };
  std::ranges::sort(rare, {}, topic_of);
  Vector<std::span<const Count>> topics;
  while (!rare.empty()) {
    topics.emplace_back(rare.begin(),
                        std::ranges::upper_bound(rare, topic_of(rare[0]), {}, topic_of));
    rare = rare.subspan(topics.back().size());
  }
  std::ranges::stable_sort(topics, std::greater(), &std::span<const Count>::size);
  topics.resize(std::min(topics.size(), most_topics));

  std::vector<FactShare> shares;
  for (const Count& count : std::span(all).first(frequent)) {
    shares.push_back({count.fact.hash, static_cast<float>(std::min(count.share, 1.0))});
  }
  for (const std::span<const Count> topic : topics) shares.push_back(MeanOf(topic, table_rows));
  std::ranges::sort(shares, {}, &FactShare::hash);
  return shares;
}

}  // namespace ufl::estimate
