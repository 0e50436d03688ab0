// A live sample of pages, grown until it is close enough or counting would be quicker.

#include <algorithm>
#include <cmath>

#include "pg/backend/boundary.h"
#include "pg/sql/count/rungs.h"
#include "pg/sql/count/tally.h"

extern "C" {
#include <optimizer/tlist.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

// Fewer pages give no trustworthy variance; they serve only until time runs out.
constexpr uint64_t kLeastPages = 16;
constexpr uint64_t kFirstPages = 128;
constexpr uint64_t kMostDefaultPages = 5000;
constexpr uint64_t kMostPages = 1 << 20;
// A table of so few pages is sampled only for a query that takes a tenth of a second or so.
constexpr uint64_t kSmallTable = 4 * kFirstPages;
constexpr Cost kSlowCost = 50'000;

class Sampler {
 public:
  Sampler(Task& task, const SampledQuery& query)
      : task_(task), query_(query), tally_(query, task.shape()) {}

  bool Run() {
    if (task_.goal().deadline && GrowTo(kLeastPages)) return true;
    for (uint64_t size = FirstSize(); size > 0; size = NextSize()) {
      if (GrowTo(size) || Suffices()) return true;
    }
    // An exact count that is cut off leaves nothing, so it starts only with time to spare.
    while (!HasTimeToCount() && size() < kMostPages) {
      if (size() >= kFirstPages && Suffices()) return true;
      if (GrowTo(2 * size())) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] uint64_t size() const { return tally_.sample().size(); }
  [[nodiscard]] uint64_t MostPages() const {
    return task_.goal().max_error ? query_.pages() : kMostDefaultPages;
  }

  // Returns whether that was the whole table.
  bool GrowTo(uint64_t wanted) {
    if (wanted <= size()) return false;
    const TimestampTz started = GetCurrentTimestamp();
    const Cost cost = query_.CostOf(std::min(wanted, query_.pages()) - size());
    bounds_ = task_.shape().window.Keep(tally_.GrowTo(wanted));
    spent_ += cost;
    microseconds_per_cost_ = static_cast<double>(GetCurrentTimestamp() - started) / cost;
    if (tally_.sample().is_whole()) {
      task_.SetExact(std::llround(bounds_.estimate));
      return true;
    }
    is_accepted_ = task_.Offer(bounds_, "sample");
    return false;
  }

  [[nodiscard]] bool Suffices() const {
    return is_accepted_ &&
           (bounds_.RelativeError() <= task_.WantedError() || size() >= MostPages());
  }

  [[nodiscard]] bool HasTimeToCount() const {
    const std::optional<TimestampTz> deadline = task_.goal().deadline;
    return !deadline || 2 * microseconds_per_cost_ * task_.exact_cost() <
                            static_cast<double>(*deadline - GetCurrentTimestamp());
  }

  // These two give 0 where counting exactly is the better way.

  [[nodiscard]] uint64_t FirstSize() const {
    if (task_.WantedError() == 0) return 0;
    if (query_.pages() <= kSmallTable && task_.exact_cost() < kSlowCost) return 0;
    const bool is_slow = query_.pages() <= kSmallTable || query_.CostOf(kFirstPages) > kSlowCost;
    const uint64_t first = is_slow ? 2 * kLeastPages : kFirstPages;
    return IsWorthReading(first) ? first : 0;
  }

  // The error falls with the root of the size where rows are scattered, and at best with the size.
  // Steps are small where a run has no cost of its own.
  [[nodiscard]] uint64_t NextSize() const {
    if (bounds_.high < 0.5) return 0;
    const double excess = bounds_.RelativeError() / task_.WantedError();
    const double growth = query_.is_plain() ? std::clamp(1.05 * excess, 1.15, 2.0)
                                            : std::clamp(1.1 * excess * excess, 1.25, 4.0);
    const double least_growth = (1 - bounds_.estimate / bounds_.high) / task_.WantedError();
    const auto grown = [&](double factor) {
      return static_cast<uint64_t>(
          std::min(static_cast<double>(size()) * factor, static_cast<double>(MostPages())));
    };
    const uint64_t needed = grown(std::max(growth, least_growth));
    // Bounds on groups seldom close in before most pages are read, and the next rung is quicker.
    if (task_.shape().keys != NIL && needed > std::max(kMostDefaultPages, query_.pages() / 16))
      return 0;
    if (needed > query_.pages() / 2) return IsWorthReading(query_.pages()) ? query_.pages() : 0;
    return IsWorthReading(needed) ? grown(growth) : 0;
  }

  // The executor's runs may have to be repeated, so together they get half of what counting costs.
  [[nodiscard]] bool IsWorthReading(uint64_t wanted) const {
    if (wanted > kMostPages) return false;
    const Cost cost = spent_ + query_.CostOf(std::min(wanted, query_.pages()) - size());
    return cost * (query_.is_plain() ? 1 : 2) <= task_.exact_cost();
  }

  Task& task_;
  const SampledQuery& query_;
  Tally tally_;
  count::Bounds bounds_;
  bool is_accepted_ = false;
  Cost spent_ = 0;
  double microseconds_per_cost_ = 0;
};

}  // namespace

bool SamplePages(Task& task) {
  if (task.NeedsExact()) return false;
  const Shape& shape = task.shape();
  if (shape.rows == nullptr || !grouping_is_hashable(shape.keys)) return false;
  return task.Attempt([&] {
    const ScratchContext scratch;
    const std::optional<SampledQuery> query = SampledQuery::Of(task, shape.rows);
    return query && query->pages() > 2 * kLeastPages && Sampler(task, *query).Run();
  });
}

}  // namespace ufl::pg
