#pragma once

// How far a table has moved from what was learned. No one sign is enough: the server's counters
// lag and don't reach a standby, the size misses updates and deletes, and a few pages miss a change
// in one place. So all are recorded at learning, and the worst of them counts. Everything here
// throws.

#include <cstddef>

#include "pg/catalog/description_generated.h"
#include "pg/query/heap_page.h"

namespace ufl::pg {

// The rows inserted, updated and deleted so far, by the server's statistics. Read it before taking
// the snapshot to learn under: a write must rather count twice than not at all.
[[nodiscard]] int64_t CountWrites(Relation table);
[[nodiscard]] int64_t WritesSince(Oid table, const stored::Baseline& baseline);

// The probes take about `bytes` at most.
[[nodiscard]] flatbuffers::Offset<stored::Baseline> RecordBaseline(
    flatbuffers::FlatBufferBuilder& out, Relation table, BlockNumber pages, int64_t writes,
    Snapshot snapshot, size_t bytes);

[[nodiscard]] bool WasRewritten(Relation table, const stored::Baseline& baseline);

// Whether learning may have seen changes that are hidden from a transaction's lasting snapshot.
[[nodiscard]] bool IsNewerThan(const stored::Baseline& baseline, Snapshot snapshot);

// False after a TRUNCATE, a REFRESH or a change of type that wrote every row anew. VACUUM FULL and
// CLUSTER only move the rows.
[[nodiscard]] bool HoldsLearnedRows(Relation table, const stored::Baseline& baseline);

// About how many rows came, went or changed, as `snapshot` sees a table that was not rewritten.
[[nodiscard]] double ChangedRows(Relation table, const stored::Description& description,
                                 Snapshot snapshot);

}  // namespace ufl::pg
