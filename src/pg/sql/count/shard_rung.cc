// Each shard climbs a ladder of its own, over its share of the rows. This rung comes first, since a
// foreign table that was never analyzed looks cheap to fetch.

#include <algorithm>
#include <cmath>

#include "core/join/row_counts.h"
#include "pg/query/shards/counts.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr double kAnswerBytes = 100;
// The rest of the time is for their answers to arrive.
constexpr double kShardsPartOfTime = 0.75;

std::optional<int64_t> TimeForShards(const Goal& goal) {
  if (!goal.deadline) return std::nullopt;
  const auto left = static_cast<double>(*goal.deadline - GetCurrentTimestamp());
  return std::max<int64_t>(std::llround(kShardsPartOfTime * left), 1);
}

// Bounds are added whole. That is wider than independent errors need, and leaves the sum no
// further off than the worst of its parts. Returns whether the answer suffices.
bool OfferSum(Task& task, std::span<const ShareCount> shares) {
  const count::Window& window = task.shape().window;
  count::Bounds sum;
  int64_t rows = 0;
  for (const ShareCount& share : shares) {
    rows = AddCounts(rows, share.estimate);
    sum.low += static_cast<double>(share.low);
    sum.high += static_cast<double>(share.high);
  }
  sum.estimate = static_cast<double>(CheckedCount(rows));
  if (std::ranges::all_of(shares, &ShareCount::exact)) {
    const double kept = window.Keep(sum.estimate);
    task.SetExact(kept == sum.estimate ? rows : std::llround(kept));
    return true;
  }
  if (std::ranges::any_of(shares, [](auto& share) { return share.low < 0 || share.high < 0; })) {
    task.SetGuess(RoundEstimate(window.Keep(sum.estimate)));
    return true;
  }
  return task.Offer(window.Keep(sum), "shards");
}

bool CountOnShards(Task& task) {
  const ScratchContext scratch;
  const Statement rows{task.statement().text, const_cast<Query*>(task.shape().rows)};
  FactorizedSource source(rows, SplitSource(rows.query, {}, Caution::kNone), {});
  const std::unique_ptr<Placement> placement = Placement::For(source, kAnswerBytes);
  const bool is_placed = placement != nullptr && !placement->tasks().empty();
  const auto ask = [&](std::optional<double> max_error) {
    return OfferSum(task, CountShares(*placement, max_error, TimeForShards(task.goal())));
  };
  // An OFFSET can leave too little of the sum for its error. Under a deadline there is no time.
  if (is_placed && !ask(task.goal().max_error) && !task.goal().deadline) ask(0);
  source.Close();
  return is_placed;
}

}  // namespace

bool AskShards(Task& task) {
  if (!settings.enable_shards || !ReadsForeignTable(task.exact_plan()) ||
      task.shape().rows == nullptr || task.shape().keys != NIL) {
    return false;
  }
  bool is_done = false;
  try {
    InSubtransaction([&] {
      if (!FinishBy(task.goal().deadline, [&] { is_done = CountOnShards(task); })) is_done = true;
    });
  } catch (const ServerError& error) {
    // An expression may have failed for a row that the join drops. Counting exactly will tell.
    if (ERRCODE_TO_CATEGORY(error.data->sqlerrcode) != ERRCODE_DATA_EXCEPTION) throw;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::kMemoryLimit) throw;
  }
  return is_done;
}

}  // namespace ufl::pg
