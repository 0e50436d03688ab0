#pragma once

#include "pg/backend/server.h"

namespace ufl::pg {

// Functions of a timestamptz are only stable, as they read the session's time zone. This gives a
// copy of an expression in which the usual ones are immutable: `at::date` becomes
// `(at AT TIME ZONE 'Europe/Oslo')::date`. Around a change of the clocks the two can differ by an
// hour, so it serves only for estimates. May longjmp.
[[nodiscard]] Node* WithTimeZoneSpeltOut(Node* expression);

}  // namespace ufl::pg
