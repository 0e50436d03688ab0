#pragma once

// The server leaves out the schema of a name that it can find, and it always finds its own. Text
// that is to mean the same under any search path needs "pg_catalog" written in.

#include <string>

namespace ufl::pg {

// Takes a SELECT that the server printed under UseBuiltInSearchPath. Throws.
[[nodiscard]] std::string QualifyBuiltIns(std::string select);

}  // namespace ufl::pg
