#pragma once

#include <optional>
#include <string>

namespace ufl::pg {

// The digest that a shipment of the query's rows would have. Nothing if the query fails, as for a
// table that is missing or forbidden, or if a second run in this transaction might give other rows.
// This throws, and never longjmps.
[[nodiscard]] std::optional<std::string> DigestOf(const std::string& query);

}  // namespace ufl::pg
