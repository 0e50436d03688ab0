#pragma once

// The top level of a JSON object. Any other JSON is an error. These throw, and never longjmp.

#include <string_view>
#include <vector>

#include "pg/backend/server.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace ufl::pg {

// It points into the current memory context.
struct JsonMember {
  std::string_view key;
  JsonbValue value;  // Of an array or an object, only the type is sure to be set.
};

[[nodiscard]] std::vector<JsonMember> MembersOfJsonb(Datum jsonb);
// A key that stands twice is kept twice.
[[nodiscard]] std::vector<JsonMember> MembersOfText(Datum json);

}  // namespace ufl::pg
