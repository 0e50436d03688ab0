#pragma once

// Where models live: ufl_qa.store, a materialized view that is never populated. No SQL can read
// it, and it is neither dumped nor published, yet it is transactional and reaches standbys.
// Writers hold SHARE UPDATE EXCLUSIVE on the learned table. Everything here throws.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// A table's sections are read and replaced apart. The last is a role's, not a table's.
enum class Section : uint8_t { kDescription, kModel, kWorkloads, kJoins, kJoinSample, kLearners };

// A section is cut into parts, each a row that fills a page. TOAST is no use: pg_read_all_data can
// read it.
inline constexpr size_t kBytesPerPart = 8000;

struct StoredSection {
  // Sections that were written together have the same.
  int64_t generation = 0;
  std::vector<uint8_t> bytes;
};

[[nodiscard]] Oid StoreRelation();

// The latest committed version, or this transaction's own. Nothing if there is none, or if it was
// replaced meanwhile; an invalidation of the table then follows.
[[nodiscard]] std::optional<StoredSection> ReadSection(Oid table, Section section);

// Visits some parts of a section, each once. False unless all are there, and of that generation.
[[nodiscard]] bool ReadParts(Oid table, Section section, int64_t generation,
                             std::span<const int> parts,
                             FunctionRef<void(size_t part, std::string_view bytes)> visit);

// Takes the locks that ReplaceSection needs, or returns false if it would have to wait.
[[nodiscard]] bool TryLockStore();
// With no bytes it only deletes. Cached models and plans of the table are invalidated everywhere.
void ReplaceSection(Oid table, Section section, int64_t generation, std::span<const uint8_t> bytes);
// The sections for joins are also written while another table is analyzed, so their writers hold
// this lock instead, until the transaction ends. False if it would have to wait and may not.
enum class Wait : bool { kNever, kIfNeeded };
bool LockJoinSections(Oid table, Wait wait);
void UnlockJoinSections(Oid table);
void EraseStored(Oid table);

// Those that have this section, and the tables that have any.
[[nodiscard]] std::vector<Oid> KeysOf(Section section);
[[nodiscard]] std::vector<Oid> StoredTables();

}  // namespace ufl::pg
