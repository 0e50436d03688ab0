#include <utility>
#include <vector>

#include "pg/catalog/joins/owed_builds.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/access.h"
#include "pg/catalog/joins/refresh.h"

extern "C" {
#include <access/xact.h>
}

namespace ufl::pg {
namespace {

constexpr int kBuildsAtOnce = 8;

// Of the transaction. A table whose learning was rolled back may stay: a build checks its marker.
struct Debt {
  int builds = 0;
  std::vector<Oid> tables;
  Wait wait = Wait::kNever;
} debt;

void OnTransactionEvent(XactEvent event, void* /*unused*/) {
  if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE) {
    debt = {};
  } else if (!debt.tables.empty()) {
    Enter([] {
      const Debt owed = std::exchange(debt, {});
      if (!OidIsValid(OwnSchema())) return;  // The extension has been dropped since.
      UnderLatestSnapshot([&] { ShrinkToBudgets(RefreshJoins(owed.tables, owed.wait)); });
    });
  }
}

}  // namespace

bool LeaveJoinsForCommit(std::span<const Oid> tables, Wait wait) {
  static bool is_registered = false;
  if (!is_registered) Call([] { RegisterXactCallback(OnTransactionEvent, nullptr); });
  is_registered = true;
  if (++debt.builds <= kBuildsAtOnce) return false;
  if (debt.tables.empty()) {
    Report(NOTICE, "the joins of further tables will be learned when the transaction commits",
           "Each build of joins reads all linked tables.");
  }
  debt.tables.insert(debt.tables.end(), tables.begin(), tables.end());
  if (wait == Wait::kIfNeeded) debt.wait = wait;
  return true;
}

}  // namespace ufl::pg
