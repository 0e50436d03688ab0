#include "pg/backend/work_limit.h"

#include <csignal>

#include "pg/backend/attempt.h"

extern "C" {
#include <utils/timeout.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr int kMillisecondsPerLook = 20;

volatile clock_t allowed_until = 0;
volatile std::sig_atomic_t has_cancelled = 0;

// The processor's time counts, not the wall's, or a busy machine would plan differently.
void LookAtClock() {
  if (QueryCancelPending != 0 || clock() < allowed_until) return;
  has_cancelled = 1;
  QueryCancelPending = 1;
  InterruptPending = 1;
}

struct Watch {
  explicit Watch(TimeoutId timeout) : timeout(timeout) {
    Call([&] {
      enable_timeout_every(timeout,
                           TimestampTzPlusMilliseconds(GetCurrentTimestamp(), kMillisecondsPerLook),
                           kMillisecondsPerLook);
    });
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    disable_timeout(timeout, false);
    if (has_cancelled != 0) QueryCancelPending = 0;
  }

  TimeoutId timeout;
};

}  // namespace

bool AttemptWithin(clock_t most, FunctionRef<void()> body) {
  static const TimeoutId timeout = Call([] { return RegisterTimeout(USER_TIMEOUT, LookAtClock); });
  if (get_timeout_active(timeout)) return Attempt(body);
  const bool was_timed = get_timeout_active(STATEMENT_TIMEOUT);
  allowed_until = clock() + most;
  has_cancelled = 0;
  try {
    return Attempt([&] {
      const Watch watch(timeout);
      body();
      // Another's cancel may have come on top of ours, which the end of the watch takes back.
      if (has_cancelled != 0) Call([] { CHECK_FOR_INTERRUPTS(); });
    });
  } catch (const ServerError& error) {
    const bool is_ours = has_cancelled != 0 && error.data->sqlerrcode == ERRCODE_QUERY_CANCELED &&
                         was_timed == get_timeout_active(STATEMENT_TIMEOUT);
    if (!is_ours) throw;
    return false;
  }
}

}  // namespace ufl::pg
