#include "pg/backend/recovery_conflict.h"

#include <cerrno>
#include <csignal>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/xact.h>
#include <access/xlog.h>
#include <storage/latch.h>
#include <storage/proc.h>
}

namespace ufl::pg {
namespace {

struct sigaction servers_action;
volatile std::sig_atomic_t has_conflict = 0;

// The signal has many uses, and its reasons wait in shared memory for the server's handler.
void OnSignal(int number) {
  const int saved_errno = errno;
  if (MyProc->recoveryConflictPending) has_conflict = 1;
  if (has_conflict != 0) {
    QueryCancelPending = 1;
    InterruptPending = 1;
    SetLatch(MyLatch);
  } else {
    servers_action.sa_handler(number);
  }
  errno = saved_errno;
}

void Intercept() {
  has_conflict = 0;
  sigaction(SIGUSR1, nullptr, &servers_action);
  struct sigaction ours = servers_action;
  ours.sa_handler = OnSignal;
  sigaction(SIGUSR1, &ours, nullptr);
}

// May longjmp.
void HandOver() {
  sigaction(SIGUSR1, &servers_action, nullptr);
  if (has_conflict == 0) return;
  QueryCancelPending = 0;
  raise(SIGUSR1);
  CHECK_FOR_INTERRUPTS();
  // The server has found none, yet the work is lost.
  ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
          errmsg("canceling statement due to conflict with recovery"));
}

}  // namespace

void DeferRecoveryConflicts(FunctionRef<void()> body) {
  if (IsSubTransaction() || !RecoveryInProgress()) return body();
  Intercept();
  try {
    Call([] { CHECK_FOR_INTERRUPTS(); });  // For one that came just before.
    body();
  } catch (...) {
    Call([] { HandOver(); });
    throw;
  }
  Call([] { HandOver(); });
}

}  // namespace ufl::pg
