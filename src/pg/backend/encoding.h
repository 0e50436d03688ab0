#pragma once

// Between the database's encoding and UTF-8. Everything here throws.

#include <string>

namespace ufl::pg {

[[nodiscard]] std::string ServerToUtf8(const std::string& text);
[[nodiscard]] std::string Utf8ToServer(const std::string& text);

// For the names and levels in a stored value, which pg_dump must be able to write whatever they
// hold. One that Unicode can't carry, such as Latin-1 in an SQL_ASCII database, becomes U+0001 and
// its bytes in hexadecimal.
[[nodiscard]] std::string NameToUtf8(const std::string& name);
[[nodiscard]] std::string NameFromUtf8(const std::string& text);

}  // namespace ufl::pg
