#pragma once

// For work that a statement can do without, such as a learned estimate, when memory runs out.

#include "core/base/function_ref.h"

namespace ufl::pg {

// The C++ library allocates a thread's exception state at its first use, and the loader ends the
// process if that fails. This has it allocated now.
void PrepareToThrow();

// In a catch block: whether the exception is for want of memory, the server's or ours.
[[nodiscard]] bool IsShortage();

// Like Enter, but false if C++ ran out of memory or past the limit. It has no subtransaction, which
// would slow planning, so `body` may hold the server's resources only inside ReleasingOnFailure.
bool EnterIfMemoryAllows(FunctionRef<void()> body);

// If `body` throws, gives back the relations, buffers and the like that it held. Its locks stay.
void ReleasingOnFailure(FunctionRef<void()> body);

}  // namespace ufl::pg
