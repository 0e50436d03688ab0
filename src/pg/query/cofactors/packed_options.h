#pragma once

// The options that decide what is summed, as texts for a worker or a shard.

#include <span>
#include <string>
#include <vector>

#include "pg/query/cofactors/options.h"

namespace ufl::pg {

[[nodiscard]] std::vector<std::string> PackOptions(CofactorOptions options);
// Texts that PackOptions could not have made are an error.
[[nodiscard]] CofactorOptions UnpackOptions(std::span<const std::string> texts);

}  // namespace ufl::pg
