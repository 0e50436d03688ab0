#pragma once

// Which columns of learned tables join each other. Everything here throws, and locks no table.

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "pg/backend/server.h"

namespace ufl::pg {

// Of a table that is no partition.
struct TableKey {
  friend auto operator<=>(const TableKey&, const TableKey&) = default;

  Oid table;
  std::vector<AttrNumber> columns;
};

struct Link {
  // Puts the pairs of columns in the order of `to`'s. False if the two keys cannot be compared by
  // their hashes, or a column is kept out of the statistics.
  [[nodiscard]] bool Normalize();

  TableKey from;
  TableKey to;
  // Only names suggest it, so values must bear it out.
  bool is_guess = false;
};

// Foreign keys, then what learn_joins has added, then guesses, the best first. None is normalized,
// since that reads types and collations, which only a lock on the table keeps from being dropped.
[[nodiscard]] std::vector<Link> FindLinks();

// It grows whenever a table's columns, keys or marker may have changed.
[[nodiscard]] uint64_t DefinitionChanges();

// What learn_joins adds to the markers of the two tables: a token that both words share, and the
// table's own columns. Neither names a table, so renaming and restoring leave the link as it is.
[[nodiscard]] std::pair<std::string, std::string> WordsOf(const Link& link);

}  // namespace ufl::pg
