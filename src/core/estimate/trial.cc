#include "core/estimate/trial.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/estimate/model.h"

namespace ufl::estimate {
namespace {

constexpr size_t kDrawnQueries = 1000;

std::vector<double> CountAmongFirst(size_t rows, const Draft& draft,
                                    std::span<const Predicate> queries) {
  const Vector<uint8_t> bytes = draft.Serialize(rows);
  const Model model(bytes);
  std::vector<double> counts;
  for (const Predicate& query : queries) {
    counts.push_back(CountRows(model.sample().Rows(query, Sample::Cells::kTouched)));
  }
  return counts;
}

}  // namespace

Split SplitOf(const TrainingRows& training) {
  if (training.rows >= training.table_rows || training.rows == 1) return {training.rows, 1};
  return {(training.rows + 1) / 2, training.rows / training.table_rows};
}

Trial::Trial(const Draft& draft, const Split& split)
    : split_(split),
      queries_(DrawQueries(*draft.table, split, std::min(kDrawnQueries, draft.table->rows / 8))) {
  const size_t rows = draft.table->rows;
  const size_t unseen_rows = rows - split.seen_rows;
  const std::vector<double> all = CountAmongFirst(rows, draft, queries_);
  const std::vector<double> seen =
      unseen_rows > 0 ? CountAmongFirst(split.seen_rows, draft, queries_) : all;
  for (size_t i = 0; i < all.size(); ++i) {
    true_shares_.push_back(std::lerp((all[i] - seen[i]) / std::max<size_t>(unseen_rows, 1),
                                     seen[i] / split.seen_rows, split.seen_weight));
  }
}

double Trial::FitWeights(Draft& draft, size_t sample_rows) const {
  // A sample that is the table leaves nothing to weigh, but rows to come may need the weights.
  const size_t rows = draft.table->rows;
  const bool is_table = static_cast<double>(sample_rows) >= draft.table_rows;
  const size_t shown = is_table ? (rows + 1) / 2 : std::min(sample_rows, split_.seen_rows);
  const Vector<uint8_t> bytes = draft.Serialize(shown);
  const Model model(bytes);
  std::array<std::vector<Example>, kKinds> examples;
  for (size_t i = 0; i < queries_.size(); ++i) {
    std::optional<Opinions> opinions = model.Survey(queries_[i], /*for_sum=*/false);
    if (!opinions) continue;
    // The sample on trial is as large a part of the scale model as it can be of the table.
    opinions->evidence.seen = std::min(opinions->evidence.seen * rows / split_.seen_rows, 1.0);
    examples[opinions->kind].push_back({*opinions, true_shares_[i], 1.0 / split_.seen_rows});
  }
  double loss = 0;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    BlendFit fit{draft.weights.blends[kind]};
    fit.Add(examples[kind]);
    draft.weights.blends[kind] = fit.blend;
    loss += Loss(examples[kind], fit.blend);
  }
  return is_table ? 0 : loss;
}

}  // namespace ufl::estimate
