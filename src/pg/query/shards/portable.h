#pragma once

// The types and expressions that mean the same on every server, whatever its settings, locale and
// schemas. They are recognised by allow-lists. Everything here throws, and never longjmps.

#include <span>
#include <string>
#include <vector>

#include "pg/query/split/input_query.h"

namespace ufl::pg {

// The type in which an expression's values travel: its base type, or text for an enum. Invalid if
// they can't.
[[nodiscard]] Oid TravellingType(const Node* expression);
// As in a cast or in the definition of a column. Only equality is ever asked of text, so "C" stands
// for every deterministic collation.
[[nodiscard]] std::string TypeSql(Oid type);

// Of an expression over columns that have a travelling type.
[[nodiscard]] bool IsPortable(Node* expression);

// If need be, with its stable parts, such as current_date, replaced by their values here and now.
// Null if that is not enough.
[[nodiscard]] Node* MadePortable(Node* expression);
// As SqlOf() has it, for the functions on a shard to read.
[[nodiscard]] std::string PortableSql(const InputQuery& input, const Node* expression,
                                      const std::string& alias);

// Two names for each output's base type: without its modifier, and with.
[[nodiscard]] std::vector<std::string> TypeNames(const List* outputs);
// postgres_fdw reads a remote value's text as the type that is declared here, which may round it.
// This says where that could change a value; it is empty if nowhere.
[[nodiscard]] std::string CompareTypes(const List* outputs, std::span<const std::string> remote);

}  // namespace ufl::pg
