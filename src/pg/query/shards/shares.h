#pragma once

// The shares of a placed join, counted and described. Everything here throws, and never longjmps.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pg/query/shards/placement.h"

namespace ufl::pg {

// Some parts of an input, and what is done with them.
struct Share {
  size_t input;
  std::string name;
  std::string read_by;
  std::optional<std::string> note;
  // Only for the facts, and only if some shard works on them.
  std::optional<int64_t> rows, join_rows;
};

[[nodiscard]] std::vector<Share> DescribeShares(const Placement& placement);

}  // namespace ufl::pg
