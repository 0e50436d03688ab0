#pragma once

// Where a column's values come from. A model applies none of its source's expressions, so after
// `ln(distance) AS distance` it must know a row of the bare table when it sees one. Relations go by
// their qualified names, which survive a dump. This throws, and never longjmps.

#include <span>
#include <string>
#include <vector>

#include "core/regress/cofactor_spec.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// Tables and views that have a column of the same name.
struct Lineage {
  std::string name;
  std::vector<std::string> same;    // Theirs holds these very values.
  std::vector<std::string> unlike;  // The query reads them, and theirs holds something else.
};

// For each output of a rewritten query.
[[nodiscard]] std::vector<Lineage> TraceOutputs(const Query* query);

// Sets Column::unlike in a matrix of that query's rows.
void NoteLineage(std::span<const Lineage> outputs, CofactorMatrix& matrix);

// Lineage::same for a column of a table or a view.
[[nodiscard]] std::vector<std::string> TraceColumn(Oid relation, const std::string& name);

// The same for the fields of a record, or the members of JSON that was made from one, in a query
// that the planner is working on. It is the first of `queries`, and those that enclose it follow.
[[nodiscard]] std::vector<Lineage> TraceFields(std::span<const Query* const> queries, Node* row);

// Raises an error if a column with that Lineage::same is not what a model was fitted to.
void CheckLineage(const Column& fitted, std::span<const std::string> same);

}  // namespace ufl::pg
