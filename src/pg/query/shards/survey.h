#pragma once

#include <span>

#include "pg/query/shards/parts.h"

namespace ufl::pg {

// Asks the shards about their parts: whether they can work on them, the types that they have, and
// how many rows. Nothing analyzes a foreign table by itself, so our own estimates may be far off.
// A shard that must send its rows gets a NOTICE. This throws, and never longjmps.
void Survey(std::span<InputParts> inputs);

}  // namespace ufl::pg
