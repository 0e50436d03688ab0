// A join's count from the synopses of its tables.

#include <cmath>
#include <vector>

#include "pg/catalog/change_bound.h"

#include "pg/backend/versions.h"
#include "pg/catalog/access.h"
#include "pg/planner/joins/join_model_count.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <access/xact.h>
}

namespace ufl::pg {
namespace {

// The errors have long tails, and some remain where the synopses see none.
constexpr double kStandardErrors = 3;
constexpr double kLeastLogError = 0.004;
// Synopses are only of tables that can be read in a moment, so a vaguer answer is not worth having.
constexpr double kMostDefaultFactor = 2;

// One row can join any number of others, so no change is too small to matter.
bool AreUnchanged(const std::vector<JoinModelCount::Table>& tables, const Goal& goal) {
  std::vector<LearnedState> states;
  for (const auto& [id, file, pages, settled_at] : tables) {
    // A partition that was pruned is not locked.
    const OpenRelation table(id, AccessShareLock);
    if (!table || settled_at == InvalidXLogRecPtr || FileOf(table.get()) != file ||
        PageCount(table.get()) != pages) {
      return false;
    }
    states.push_back({id, PageMarks::At(settled_at, pages), static_cast<double>(pages), pages});
  }
  return MostChangedRows(states, 0, goal.deadline).has_value();
}

}  // namespace

bool AskJoinSynopses(Task& task) {
  // A transaction's lasting snapshot may be older than the synopses.
  if (task.NeedsExact() || IsolationUsesXactSnapshot()) return false;
  const auto& [root, window] = task.planned_rows();
  const std::optional<JoinModelCount> join = CountJoinBySynopses(root);
  if (!join || join->estimate >= 0x1p63 || !AreUnchanged(join->tables, task.goal())) return false;
  const double factor = std::exp(kStandardErrors * std::hypot(join->log_error, kLeastLogError));
  const count::Bounds rows =
      window.Keep({join->estimate, join->estimate / factor, join->estimate * factor});
  return task.Offer(rows, "synopsis") && rows.high <= kMostDefaultFactor * rows.estimate;
}

}  // namespace ufl::pg
