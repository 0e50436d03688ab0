#pragma once

// Writing SQL. Everything here throws, and never longjmps.

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "pg/backend/server.h"

namespace ufl::pg {

struct SqlPart {
  SqlPart(std::string_view name, std::string text) : name(name), text(std::move(text)) {}
  SqlPart(std::string_view name, size_t number) : name(name), text(std::to_string(number)) {}

  std::string_view name;
  std::string text;
};

// Copies a pattern, in which {name} stands for a part, @ for "pg_catalog.", and an operator
// between spaces for its qualified form. Qualified operators all bind alike, from left to right.
// The parts are copied as they are.
[[nodiscard]] std::string Sql(std::string_view pattern, std::initializer_list<SqlPart> parts = {});

[[nodiscard]] std::string Joined(std::span<const std::string> texts, std::string_view separator);
[[nodiscard]] std::string Literal(const std::string& text);
// As OPERATOR(schema.=).
[[nodiscard]] std::string OperatorSql(Oid operator_id);

}  // namespace ufl::pg
