#pragma once

// Learns one table and stores its model. The caller holds SHARE UPDATE EXCLUSIVE on the table,
// which has a marker. Everything here throws.

#include <vector>

#include "pg/catalog/access.h"

namespace ufl::pg {

struct RowSample;
namespace stored {
struct Attribute;
}

[[nodiscard]] std::vector<stored::Attribute> AttributesOf(const RowSample& sample);

// Of a partition, its part.
[[nodiscard]] size_t BudgetOf(Relation table);

// Runs as the table's owner. A partitioned table has nothing to learn.
void LearnTable(Relation table);

// After a failure the table has no model, and a note that says why. A cancel still throws.
void LearnTableOrNoteFailure(Relation table);

// What ANALYZE does: the same, with the table's joins if they are due, and without waiting for a
// lock on another table.
void Relearn(Relation table);

}  // namespace ufl::pg
