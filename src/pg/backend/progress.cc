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

// The last of the slot's fields, which ANALYZE leaves free.
enum Field : int {
  kIsOurs = PGSTAT_NUM_PROGRESS_PARAM - 6,
  kRelation,
  kScansStarted,
  kBlocksDone,
  kBlocksTotal,
  kRowsRead
};

bool IsReporting(const PgBackendStatus* status = MyBEEntry) {
  return status != nullptr && (status->st_progress_command == kCommand ||
                               (status->st_progress_command == PROGRESS_COMMAND_ANALYZE &&
                                status->st_progress_param[kIsOurs] != 0));
}

bool IsSlotOf(ProgressCommandType command) {
  return !IsParallelWorker() && MyBEEntry != nullptr && MyBEEntry->st_progress_command == command;
}

void Add(Field field, int64_t amount) {
  if (IsReporting())
    pgstat_progress_update_param(field, MyBEEntry->st_progress_param[field] + amount);
}

}  // namespace

Progress::Progress()
    : has_slot_(IsSlotOf(PROGRESS_COMMAND_INVALID) ||
                (IsSlotOf(PROGRESS_COMMAND_ANALYZE) && !IsReporting())) {
  if (!has_slot_) return;
  if (IsSlotOf(PROGRESS_COMMAND_INVALID)) pgstat_progress_start_command(kCommand, InvalidOid);
  pgstat_progress_update_param(kIsOurs, 1);
}

Progress::~Progress() {
  if (!has_slot_) return;
  for (int field = kIsOurs; field <= kRowsRead; ++field) pgstat_progress_update_param(field, 0);
  if (IsSlotOf(kCommand)) pgstat_progress_end_command();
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
      const bool shown = local != nullptr && IsReporting(&local->backendStatus) &&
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
