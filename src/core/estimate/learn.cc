#include "core/estimate/learn.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/estimate/chow_liu_fit.h"
#include "core/estimate/item_runs.h"
#include "core/estimate/itemsets.h"
#include "core/estimate/lanes.h"
#include "core/estimate/trial.h"

namespace ufl::estimate {
namespace {

// The most of the budget that each part takes. The sample has the rest. Finer cells also make each
// of its rows longer, but an array's element that has no cell is lost altogether.
constexpr double kCellsShare = 0.125;
constexpr double kCellsShareWithArrays = 0.2;
constexpr double kTreeShare = 0.015;
constexpr double kMixtureShare = 0.3;
constexpr double kMixtureShareWithArrays = 0.4;
constexpr double kItemsetsShare = 0.15;
constexpr double kAskedItemsetsShare = 0.3;
// A member then keeps only 1 / kCut of its bytes, up to twice, if the sample does more with them.
constexpr size_t kCut = 4;
// The mixture guards against the worst errors, of which a trial sees few, so it is cut less
// readily.
constexpr double kClearGain = 0.85;
constexpr double kNoLoss = 1.02;

constexpr size_t kDefaultClusters = 256;
constexpr size_t kRowsPerCluster = 32;
// Bounds the time of EM on long arrays.
constexpr size_t kClustersTimesBins = 8192;
constexpr size_t kBudgetPerBin = 384;
// Each backend unpacks the itemsets, and mining is slow on many rows.
constexpr size_t kDefaultItemsets = 16'000;
constexpr size_t kRowsTimesItemsets = 600'000'000;
constexpr double kRowsTimesItemsSquared = 3e10;
constexpr size_t kLeastBytesPerItemset = 1;
constexpr uint32_t kDefaultSupport = 4;

// One way to share the budget.
struct Plan {
  Draft draft;
  size_t clusters = 0;
  std::shared_ptr<MixtureFitter> fitter;
  size_t itemset_bytes = 0;
  size_t sample_rows = 0;
  double loss = 0;
};

class Learner {
 public:
  Learner(const TrainingRows& training, const LearnOptions& options)
      : training_(training),
        options_(options),
        table_(CodeTable(training,
                         Part(training.arrays.empty() ? kCellsShare : kCellsShareWithArrays),
                         options.notable_rows)),
        row_order_(SortByItems(table_)),
        binned_(table_, std::clamp<size_t>(options.budget / kBudgetPerBin /
                                               std::max<size_t>(table_.columns.size(), 1),
                                           4, 64)),
        specimens_(training, table_),
        split_(SplitOf(training)),
        asked_rows_(std::ceil(options.sample_fraction.value_or(1) * training.table_rows)) {}

  LearnedModel Run() {
    Plan plan{{&table_, row_order_, training_.table_rows, training_.independent_draws}};
    if (options_.only_sample) {
      SetMixture(plan, 1);
    } else {
      plan = ShareBudget(std::move(plan));
      if (split_.seen_rows < table_.rows) {
        plan.draft.mixture = plan.fitter->Settle(table_.rows);
        SetCounts(plan, table_.rows);
      }
    }
    SetSample(plan);
    const size_t spare = options_.budget - plan.draft.Serialize(plan.sample_rows).size();
    plan.draft.specimens = specimens_.Fit(plan.sample_rows, spare, !table_.items.empty());
    const auto support =
        static_cast<size_t>(std::ceil(itemsets_.mined.threshold / split_.seen_weight));
    return {plan.draft.Serialize(plan.sample_rows),
            plan.clusters,
            plan.sample_rows,
            support,
            plan.clusters < options_.clusters.value_or(0) ||
                (options_.sample_fraction && plan.sample_rows < asked_rows_) ||
                (options_.min_support && itemsets_.mined.threshold > Threshold(table_.rows)),
            OriginsOf(plan.sample_rows)};
  }

 private:
  [[nodiscard]] Vector<uint32_t> OriginsOf(size_t sample_rows) const {
    Vector<uint32_t> origins;
    for (const uint32_t row : row_order_) {
      if (row < sample_rows) origins.push_back(table_.origins[row]);
    }
    return origins;
  }

  [[nodiscard]] size_t Part(double share) const {
    return static_cast<size_t>(share * static_cast<double>(options_.budget));
  }

  [[nodiscard]] uint32_t Threshold(size_t rows) const {
    if (!options_.min_support) return kDefaultSupport;
    return std::max(std::ceil(double(*options_.min_support) * rows / training_.table_rows), 1.0);
  }

  [[nodiscard]] size_t MostClusters() const {
    const double share = table_.items.empty() ? kMixtureShare : kMixtureShareWithArrays;
    const size_t affordable = Part(share) / BytesPerCluster(binned_) / kLanes * kLanes;
    size_t useful = std::clamp<size_t>(table_.rows / kRowsPerCluster, 1,
                                       table_.width() > 1 ? kDefaultClusters : 1);
    if (!table_.items.empty()) useful = std::min(useful, kClustersTimesBins / binned_.BinsPerRow());
    return std::min(options_.clusters.value_or(useful), std::max(affordable, kLanes));
  }

  // Mining counts every pair of items over all rows. An array's elements and the columns of a wide
  // table are worth that; the thousandth value of a column is not.
  [[nodiscard]] size_t MostItems() const {
    if (options_.min_support || !table_.items.empty()) return SIZE_MAX;
    return std::max(static_cast<size_t>(std::sqrt(kRowsTimesItemsSquared / table_.rows)),
                    table_.columns.size());
  }

  void SetMixture(Plan& plan, size_t clusters) const {
    plan.clusters = clusters;
    plan.fitter = std::make_shared<MixtureFitter>(binned_, split_.seen_rows, clusters);
    plan.draft.mixture = plan.fitter->Settle(split_.seen_rows);
  }

  // The members that are counted, not fitted.
  void SetCounts(Plan& plan, size_t rows) {
    plan.draft.tree = FitChowLiu(table_, rows, Part(kTreeShare));
    size_t limit = plan.itemset_bytes / kLeastBytesPerItemset;
    if (!options_.min_support) {
      limit = std::min({limit, kDefaultItemsets, kRowsTimesItemsets / table_.rows});
    }
    // Mining is far quicker when it starts near its final threshold, which a trial has found.
    const uint32_t found = options_.min_support || itemsets_.rows == 0
                               ? 0
                               : itemsets_.mined.threshold * rows / itemsets_.rows;
    itemsets_ =
        FittedItemsets::Mine(table_, rows, std::max(Threshold(rows), found), limit, MostItems());
    plan.draft.itemsets = itemsets_.Write(plan.itemset_bytes);
  }

  void SetSample(Plan& plan) const {
    const size_t wanted = std::min(asked_rows_, table_.rows);
    plan.sample_rows =
        plan.draft.AffordableRows(options_.budget - specimens_.Claim(options_.budget), wanted);
    if (plan.sample_rows > 0) return;
    plan.draft.tree.clear();
    plan.draft.itemsets.clear();
    plan.sample_rows = plan.draft.AffordableRows(options_.budget, wanted);
    if (plan.sample_rows > 0) return;
    throw Error(ErrorKind::kLimitExceeded,
                "the budget is too small for " + std::to_string(table_.columns.size()) + " columns",
                "", "Learn the table with a larger budget.");
  }

  Plan ShareBudget(Plan best) {
    SetMixture(best, MostClusters());
    best.itemset_bytes = Part(options_.min_support ? kAskedItemsetsShare : kItemsetsShare);
    SetCounts(best, split_.seen_rows);
    SetSample(best);
    const Trial trial(best.draft, split_);
    best.loss = trial.FitWeights(best.draft, best.sample_rows);

    // About how much of the sample's variance a cut in so many bytes would remove.
    const auto promise = [&](size_t bytes) {
      if (best.sample_rows >= std::min(asked_rows_, table_.rows)) return 0.0;
      const double unsampled = 1 - best.sample_rows / training_.table_rows;
      return (1 - 1.0 / kCut) * bytes / options_.budget / unsampled;
    };
    const auto adopts = [&](Plan plan, double bar) {
      SetSample(plan);
      plan.loss = trial.FitWeights(plan.draft, plan.sample_rows);
      if (plan.loss > bar * best.loss) return false;
      best = std::move(plan);
      return true;
    };
    for (int cut = 0; cut < 2; ++cut) {
      bool changed = false;
      if (!options_.clusters && best.clusters > kLanes &&
          promise(best.clusters * BytesPerCluster(binned_)) > 1 - kClearGain) {
        Plan plan = best;
        SetMixture(plan, RoundUp(best.clusters / kCut, kLanes));
        changed |= adopts(std::move(plan), kClearGain);
      }
      if (!options_.min_support && promise(best.draft.itemsets.size()) > kNoLoss - 1) {
        Plan plan = best;
        plan.itemset_bytes = best.draft.itemsets.size() / kCut;
        plan.draft.itemsets = FittedItemsets(itemsets_).Write(plan.itemset_bytes);
        changed |= adopts(std::move(plan), kNoLoss);
      }
      if (!changed) break;
    }
    (void)itemsets_.Write(best.itemset_bytes);
    return best;
  }

  const TrainingRows& training_;
  const LearnOptions& options_;
  CodedTable table_;
  Vector<uint32_t> row_order_;
  BinnedRows binned_;
  SpecimenFitter specimens_;
  Split split_;
  size_t asked_rows_;
  FittedItemsets itemsets_;
};

}  // namespace

size_t TrainingRowsWanted(size_t budget, size_t columns) {
  constexpr size_t kMostValues = 8'000'000;
  const size_t rows = std::max(std::clamp<size_t>(budget, 50'000, 200'000), budget / 12);
  return std::min(rows, kMostValues / std::max<size_t>(columns, 4));
}

LearnedModel Learn(const TrainingRows& training, const LearnOptions& options) {
  return Learner(training, options).Run();
}

}  // namespace ufl::estimate
