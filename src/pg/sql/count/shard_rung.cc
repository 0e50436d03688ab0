// Each shard climbs a ladder of its own, over its share of the rows. This rung comes first, since a
// foreign table that was never analyzed looks cheap to fetch.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/join/row_counts.h"
#include "pg/query/shards/counts.h"
#include "pg/query/shards/own_partitions.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr double kAnswerBytes = 100;
// The rest of the time is for their answers to arrive.
constexpr double kShardsPartOfTime = 0.75;

std::optional<int64_t> TimeForShards(const Goal& goal, bool is_shared) {
  if (!goal.deadline) return std::nullopt;
  const auto left = static_cast<double>(*goal.deadline - GetCurrentTimestamp());
  return std::max<int64_t>(std::llround(kShardsPartOfTime * left / (is_shared ? 2 : 1)), 1);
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
  const count::Bounds kept = window.Keep(sum);
  return task.Offer(kept, "shards") &&
         kept.RelativeError() <= std::max(task.WantedError(), sum.RelativeError());
}

struct Shares {
  std::vector<ShareCount> counts;  // None if no shard can count.
  Oid own_table = InvalidOid;      // Its partitions on this server are yet to be counted.
};

// The facts' table, if all that is left of it lies on this server.
Oid TableWithOwnPartitions(const Placement& placement, const Query* rows) {
  const auto rest = placement.Rest();
  if (rest.size() != 1 || !rest.front().front()->why_fetched.empty()) return InvalidOid;
  const Query* facts = placement.source().split().inputs[placement.facts()]->query;
  return Call([&] { return LoneTableOf(facts, rows); });
}

Shares CountOnShards(Task& task, const Goal& goal) {
  const ScratchContext scratch;
  const Statement rows{task.statement().text, const_cast<Query*>(task.shape().rows)};
  FactorizedSource source(rows, SplitSource(rows.query, {}, Caution::kNone), {});
  const std::unique_ptr<Placement> placement = Placement::For(source, kAnswerBytes);
  Shares shares;
  if (placement != nullptr && !placement->tasks().empty()) {
    // An exact count of them had better run while the shards work.
    if (goal.max_error != 0 || goal.deadline)
      shares.own_table = TableWithOwnPartitions(*placement, rows.query);
    const bool is_shared = OidIsValid(shares.own_table);
    shares.counts =
        CountShares(*placement, goal.max_error, TimeForShards(goal, is_shared), !is_shared);
  }
  source.Close();
  return shares;
}

// Nothing if time ran out. No synopsis is of only some partitions.
std::optional<ShareCount> CountOwnPartitions(Task& task, const Goal& goal, Oid table) {
  const Statement rows{task.statement().text,
                       Call([&] { return WithOwnPartitions(task.shape().rows, table); })};
  const CountingQuery counting = MakeCountingQuery(rows);
  Task own(rows, counting, task.parameters(), goal);
  for (const auto rung : {CountIfCheap, AskTableModels, SamplePages, CountExactly}) {
    if (rung(own)) break;
  }
  const std::optional<Count>& best = own.best();
  if (!best) return std::nullopt;
  return ShareCount{best->estimate, best->low.value_or(-1), best->high.value_or(-1), best->exact};
}

// Returns whether that ends the climb.
bool AddUp(Task& task, const Goal& goal) {
  Shares shares;
  if (!FinishBy(goal.deadline, [&] { shares = CountOnShards(task, goal); })) return true;
  if (shares.counts.empty()) return false;
  if (OidIsValid(shares.own_table)) {
    const std::optional<ShareCount> own = CountOwnPartitions(task, goal, shares.own_table);
    if (!own) return true;
    shares.counts.push_back(*own);
  }
  // An OFFSET can leave too little of the sum for its error. Under a deadline there is no time.
  return OfferSum(task, shares.counts) || goal.deadline || goal.max_error == 0 ||
         AddUp(task, {.max_error = 0});
}

}  // namespace

bool AskShards(Task& task) {
  if (!settings.enable_shards || !ReadsForeignTable(task.exact_plan()) ||
      task.shape().rows == nullptr || task.shape().keys != NIL) {
    return false;
  }
  bool is_done = false;
  try {
    InSubtransaction([&] { is_done = AddUp(task, task.goal()); });
  } catch (const ServerError& error) {
    // An expression may have failed for a row that the join drops. Counting exactly will tell.
    if (ERRCODE_TO_CATEGORY(error.data->sqlerrcode) != ERRCODE_DATA_EXCEPTION) throw;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::kMemoryLimit) throw;
  }
  return is_done;
}

}  // namespace ufl::pg
