#pragma once

namespace ufl::pg {

// Whether evaluating the expression could raise an error for some rows and not for others. It errs
// towards yes. May longjmp.
[[nodiscard]] bool CanFail(void* expression);

}  // namespace ufl::pg
