#include "pg/backend/progress.h"

#include <array>

#include "pg/backend/boundary.h"
#include "pg/backend/versions.h"

extern "C" {
#include <access/parallel.h>
#include <catalog/pg_authid.h>
#include <pgstat.h>
#include <utils/acl.h>
}

namespace ufl::pg {
namespace {

// The server numbers its own commands from 1 to 6.
const auto kCommand = static_cast<ProgressCommandType>(7);

enum Field : int { kRelation, kScansStarted, kBlocksDone, kBlocksTotal, kRowsRead };

bool IsReporting() { return MyBEEntry != nullptr && MyBEEntry->st_progress_command == kCommand; }

void Add(Field field, int64_t amount) {
  if (IsReporting())
    pgstat_progress_update_param(field, MyBEEntry->st_progress_param[field] + amount);
}

}  // namespace

Progress::Progress()
    : has_slot_(!IsParallelWorker() && MyBEEntry != nullptr &&
                MyBEEntry->st_progress_command == PROGRESS_COMMAND_INVALID) {
  if (has_slot_) pgstat_progress_start_command(kCommand, InvalidOid);
}

Progress::~Progress() {
  if (has_slot_) pgstat_progress_end_command();
}

void Progress::BeginScan() {
  AtBlock(InvalidOid, 0, 0);
  Add(kScansStarted, 1);
}

void Progress::AtBlock(Oid relation, int64_t done, int64_t total) {
  constexpr std::array<int, 3> kFields = {kRelation, kBlocksDone, kBlocksTotal};
  const std::array<int64, 3> values = {relation, done, total};
  if (IsReporting())
    pgstat_progress_update_multi_param(kFields.size(), kFields.data(), values.data());
}

void Progress::AddRows(size_t rows) { Add(kRowsRead, static_cast<int64_t>(rows)); }

void Progress::ForEach(FunctionRef<void(const Entry&)> visit) {
  const int backends = Call([] { return pgstat_fetch_stat_numbackends(); });
  for (int i = 1; i <= backends; ++i) {
    const PgBackendStatus* status = Call([&]() -> const PgBackendStatus* {
      const LocalPgBackendStatus* local = BackendAt(i);
      const bool shown = local != nullptr && local->backendStatus.st_progress_command == kCommand &&
                         (has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
                          has_privs_of_role(GetUserId(), local->backendStatus.st_userid));
      return shown ? &local->backendStatus : nullptr;
    });
    if (status == nullptr) continue;
    const int64* fields = status->st_progress_param;
    visit({status->st_procpid, status->st_databaseid, static_cast<Oid>(fields[kRelation]),
           fields[kScansStarted], fields[kBlocksDone], fields[kBlocksTotal], fields[kRowsRead]});
  }
}

}  // namespace ufl::pg
