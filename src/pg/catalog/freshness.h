#pragma once

// How far a table has moved from what was learned. No one sign is enough: the server's counters
// lag and don't reach a standby, the size misses updates and deletes, and a few pages miss a change
// in one place. So all are recorded at learning, and the worst of them counts. That is an estimate;
// change_bound.h has the bound that a count needs. Everything here throws.

#include <cstddef>
#include <span>

#include "pg/catalog/description_generated.h"
#include "pg/query/heap_page.h"

namespace ufl::pg {

struct Outset {
  int64_t writes;       // Rows inserted, updated and deleted so far, by the server's statistics.
  XLogRecPtr position;  // The end of the log, or 0 if changes to the table are not logged.
  bool has_other_writers;
};

// Read it before taking the snapshot to learn under: a write must rather count twice than not at
// all.
[[nodiscard]] Outset ReadOutset(Relation table);
// A position in the log such that a snapshot taken now sees every earlier change to these tables,
// which are locked; 0 if there is none.
[[nodiscard]] XLogRecPtr SettledAt(std::span<const Oid> tables);
// Outset::writes alone, which takes no lock.
[[nodiscard]] int64_t CountWrites(Oid table);
// Those that other sessions can see too.
[[nodiscard]] int64_t CountReportedWrites(Oid table);
[[nodiscard]] int64_t WritesSince(Oid table, const stored::Baseline& baseline);

// The probes take about `bytes` at most.
[[nodiscard]] flatbuffers::Offset<stored::Baseline> RecordBaseline(
    flatbuffers::FlatBufferBuilder& out, Relation table, BlockNumber pages, const Outset& outset,
    Snapshot snapshot, size_t bytes);

[[nodiscard]] bool WasRewritten(Relation table, const stored::Baseline& baseline);

// Whether MostChangedRows may be asked: the table was not rewritten, learning saw nothing that is
// hidden from this snapshot, and transaction numbers have not wrapped around since.
[[nodiscard]] bool CanBoundChanges(Relation table, const stored::Baseline& baseline,
                                   Snapshot snapshot);

// False after a TRUNCATE, a REFRESH or a change of type that wrote every row anew. VACUUM FULL and
// CLUSTER only move the rows. An unlogged table has none on a standby, or after a crash.
[[nodiscard]] bool HoldsLearnedRows(Relation table, const stored::Baseline& baseline);

// About how many rows came, went or changed, as `snapshot` sees a table that was not rewritten.
[[nodiscard]] double ChangedRows(Relation table, const stored::Description& description,
                                 Snapshot snapshot);

}  // namespace ufl::pg
