#pragma once

#include "pg/backend/versions.h"

extern "C" {
#include <storage/buf_internals.h>
}

namespace ufl::pg {

// Pins the pages of a scan. Pages that were read in order mostly lie in a run of buffers, and
// trying the next of those spares the server's table of buffers: its cache misses, and the locks
// on which parallel workers collide. Everything here may longjmp.
class BufferRun {
 public:
  Buffer Pin(Relation table, BlockNumber block, BufferAccessStrategy ring) {
    Buffer buffer = last_ + step_;
    if (!IsWorthTrying(buffer, ring) || !PinIfThere(table, block, buffer)) {
      buffer = ReadBufferExtended(table, MAIN_FORKNUM, block, RBM_NORMAL, ring);
    }
    step_ = buffer - last_;
    last_ = buffer;
    return buffer;
  }

 private:
  // Such a pin does not raise the buffer's count of uses, so it is for those that are already safe
  // from the next sweep. A ring raises none past 1.
  [[nodiscard]] bool IsWorthTrying(Buffer guess, BufferAccessStrategy ring) const {
    if ((step_ != 1 && step_ != -1) || guess < 1 || guess > NBuffers) return false;
    const uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(guess - 1)->state);
    return BUF_STATE_GET_USAGECOUNT(state) >= (ring != nullptr ? 1 : 2);
  }

  Buffer last_ = InvalidBuffer;
  int step_ = 0;
};

}  // namespace ufl::pg
