#pragma once

// What NumberDecoder and LevelDecoder do, in SQL. `value` is a column's name, and `type` its base
// type. Everything here throws, and never longjmps.

#include <span>
#include <string>

#include "pg/backend/server.h"

namespace ufl::pg {

[[nodiscard]] inline bool IsFloat(Oid type) { return type == FLOAT4OID || type == FLOAT8OID; }

// As a numeric, and NULL for NaN. For any number but a float.
[[nodiscard]] std::string NumberSql(const std::string& value, Oid type);
// Likewise for floats, all in one array. It keeps 30 digits, where a cast would keep 15.
[[nodiscard]] std::string FloatsSql(std::span<const std::string> values);

// The value, and NULL for NaN.
[[nodiscard]] std::string LevelSql(const std::string& value, Oid type);
// A text that the type reads back as the same value.
[[nodiscard]] std::string LevelTextSql(const std::string& value, Oid type);

}  // namespace ufl::pg
