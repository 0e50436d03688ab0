#include "pg/query/count/deadline.h"

#include <csignal>

#include "pg/backend/boundary.h"

extern "C" {
#include <utils/guc.h>
#include <utils/timeout.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

// The executor stops for nothing but a cancel, so the alarm sends one and notes that it was ours.
volatile std::sig_atomic_t cancel_is_ours = 0;

void OnAlarm() {
  if (QueryCancelPending != 0) return;
  cancel_is_ours = 1;
  QueryCancelPending = 1;
  InterruptPending = 1;
}

class Alarm {
 public:
  explicit Alarm(TimestampTz deadline) {
    static const TimeoutId registered = Call([] { return RegisterTimeout(USER_TIMEOUT, OnAlarm); });
    id_ = registered;
    if (get_timeout_active(id_)) {
      throw Error(ErrorKind::kNotSupported, "a time_limit cannot be set inside another");
    }
    Call([&] { enable_timeout_at(id_, deadline); });
  }

  // An alarm that rang after the work was done must not cancel the caller.
  ~Alarm() {
    disable_timeout(id_, false);
    if (cancel_is_ours != 0) QueryCancelPending = 0;
  }

  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

 private:
  TimeoutId id_;
};

}  // namespace

bool FinishBy(std::optional<TimestampTz> deadline, FunctionRef<void()> body) {
  if (!deadline) {
    body();
    return true;
  }
  if (GetCurrentTimestamp() >= *deadline) return false;
  const bool statement_was_timed = get_timeout_active(STATEMENT_TIMEOUT);
  cancel_is_ours = 0;
  try {
    InSubtransaction([&] {
      // No cancel stops a compilation. The setting ends with the subtransaction.
      Call([] {
        set_config_option("jit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
                          false);
      });
      const Alarm alarm(*deadline);
      body();
    });
    return true;
  } catch (const ServerError& error) {
    const bool statement_timed_out = statement_was_timed && !get_timeout_active(STATEMENT_TIMEOUT);
    if (error.data->sqlerrcode != ERRCODE_QUERY_CANCELED || cancel_is_ours == 0 ||
        statement_timed_out) {
      throw;
    }
    return false;
  }
}

bool Succeeds(FunctionRef<void()> body) {
  try {
    InSubtransaction(body);
    return true;
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::kOutOfRange) throw;
  }
  return false;
}

}  // namespace ufl::pg
