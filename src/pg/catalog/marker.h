#pragma once

// A table is learned if it has a marker: a statistics object on the expression
// ufl_qa.marker('options'). Planning the table folds that expression, which loads this library,
// and analyzing it calls the typanalyze function of the expression's type. pg_dump carries the
// marker, and with it the options. Everything here throws.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pg/catalog/access.h"

namespace ufl::pg {

// The options in the table's marker; nothing if it has none.
[[nodiscard]] std::optional<std::string> ReadMarker(Relation table);

// The same for one statistics object, without its table's lock.
[[nodiscard]] std::optional<std::string> ReadMarkerObject(Oid statistics);

// For both, the caller has checked the user's rights and holds SHARE UPDATE EXCLUSIVE on each
// table.
void SetMarker(Oid table, const std::string& options);
// The models go too. On a busy database an empty statistics object lingers until a later call.
void RemoveMarkers(std::span<const Oid> tables);

// A marker's name tells a restore whether the owner's new tables are learned. This puts it right.
void RenameMarker(Oid table);

// Every table with a marker, and every one that could have one, whoever owns it.
[[nodiscard]] std::vector<Oid> MarkedTables();
[[nodiscard]] std::vector<Oid> LearnableTables();

// Erases what is stored for tables that are gone or have lost their marker: for one, or for all.
void EraseOrphans(std::optional<Oid> only);

}  // namespace ufl::pg
