#pragma once

namespace ufl {

// Set once by the host. It throws to cancel the work in hand.
inline void (*poll_hook)() = nullptr;

// Long loops call this at least every few milliseconds.
inline void Poll() {
  if (poll_hook != nullptr) poll_hook();
}

}  // namespace ufl
