#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/count/page_sample.h"
#include "pg/catalog/change_bound.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/access.h"
#include "pg/query/page_capacity.h"

extern "C" {
#include <access/xact.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr uint64_t kFirstPages = 64;
// Past this, sampling the count itself is as quick.
constexpr uint64_t kMostPages = 4096;
// Pages are read until those not read could hide only this part of what is tolerated.
constexpr double kHiddenPart = 0.4;

// The pages in doubt, numbered through all the tables, and what samples of them have shown.
class Survey {
 public:
  explicit Survey(std::span<const LearnedState> tables) {
    uint64_t pages = 0;
    for (size_t i = 0; i < tables.size(); ++i) {
      const OpenRelation table(tables[i].table, NoLock);
      const PageMarks& marks = tables[i].marks;
      const BlockNumber present = tables[i].present_pages;
      for (const PageRun run : PagesInDoubt(table.get(), marks, present)) {
        pages += run.end - run.begin;
        runs_.push_back({pages, run.end, static_cast<uint32_t>(i)});
      }
      const double density = densities_.emplace_back(Call([&] {
        return RowsOnFullPage(table.get(), tables[i].rows / std::max(marks.used_pages, 1U));
      }));
      densest_ = std::max(densest_, density);
      cut_off_ += density * (marks.used_pages - std::min(present, marks.used_pages));
    }
    sample_ = count::PageSample(pages);
  }

  // Each level doubles the sample, and gives the same answer whatever was asked before.
  std::optional<double> Bound(std::span<const LearnedState> tables, double tolerated,
                              std::optional<TimestampTz> deadline) {
    const TimestampTz started = deadline ? GetCurrentTimestamp() : 0;
    for (size_t level = 0; kFirstPages << level <= kMostPages; ++level) {
      if (level == levels_.size()) {
        // It takes as long as all before it, and half of the time is to be left.
        if (level > 0 && deadline && 4 * (GetCurrentTimestamp() - started) > *deadline - started)
          break;
        ReadLevel(tables);
      }
      const auto [estimate, low, high] = levels_[level];
      if (cut_off_ + low > tolerated) break;
      if (high - estimate > kHiddenPart * tolerated && kFirstPages << level < kMostPages) continue;
      if (cut_off_ + high <= tolerated) return cut_off_ + high;
      if (cut_off_ + estimate > tolerated || estimate == high) break;
    }
    return std::nullopt;
  }

 private:
  struct Run {
    uint64_t end;
    BlockNumber end_block;
    uint32_t table;
  };

  void ReadLevel(std::span<const LearnedState> tables) {
    std::optional<OpenRelation> table;
    auto run = runs_.begin();
    for (const uint64_t page : sample_.Grow(kFirstPages << levels_.size())) {
      run = std::ranges::upper_bound(run, runs_.end(), page, {}, &Run::end);
      const LearnedState& state = tables[run->table];
      if (!table || RelationGetRelid(table->get()) != state.table) {
        table.emplace(state.table, NoLock);
      }
      sample_.Add(page, ChangesOnPage(table->get(), run->end_block - (run->end - page), state.marks,
                                      densities_[run->table]));
    }
    levels_.push_back(sample_.Total(densest_));
  }

  Vector<Run> runs_;
  std::vector<double> densities_;  // Of each table's full pages.
  double densest_ = 0;
  double cut_off_ = 0;
  count::PageSample sample_{0};
  std::vector<count::Bounds> levels_;
};

// Surveys hold until any transaction ends, so a quiet server reads the pages once.
class Memo {
 public:
  using Key = std::vector<LearnedState>;
  using Surveys = std::map<Key, Survey>;

  Surveys& For(Snapshot snapshot) {
    constexpr size_t kMostSurveys = 16;
    // Transactions below xmax can only end, so their number tells whether one did.
    const auto moment =
        std::tuple(snapshot->xmin, snapshot->xmax, snapshot->xcnt, snapshot->subxcnt);
    const bool may_have_written = TransactionIdIsValid(GetTopTransactionIdIfAny());
    if (moment != moment_ || may_have_written || surveys_.size() > kMostSurveys) surveys_.clear();
    moment_ = may_have_written ? decltype(moment_){} : moment;
    return surveys_;
  }

 private:
  std::tuple<TransactionId, TransactionId, uint32, int32> moment_;
  Surveys surveys_;
};

}  // namespace

std::optional<double> MostChangedRows(std::span<const LearnedState> tables, double tolerated,
                                      std::optional<TimestampTz> deadline) {
  static Memo memo;
  Memo::Key key(tables.begin(), tables.end());
  Memo::Surveys& surveys = memo.For(GetActiveSnapshot());
  // It is taken out meanwhile, so that a cancel leaves none half done.
  auto kept = surveys.extract(key);
  Survey survey = kept ? std::move(kept.mapped()) : Survey(tables);
  const std::optional<double> bound = survey.Bound(tables, tolerated, deadline);
  surveys.emplace(std::move(key), std::move(survey));
  return bound;
}

}  // namespace ufl::pg
