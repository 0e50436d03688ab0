#include "pg/catalog/joins/joined_table.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "pg/catalog/learned_table.h"

#include "pg/backend/boundary.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"

namespace ufl::pg {

std::shared_ptr<const JoinedTable> JoinedTable::Load(Relation table) {
  if (!ReadMarker(table)) return nullptr;
  std::optional<JoinSummary> summary = JoinSummary::Read(RelationGetRelid(table));
  if (!summary || (*summary)->synopsis_bytes() == 0) return nullptr;
  std::optional<StoredSection> stored = ReadSection(RelationGetRelid(table), Section::kJoinSample);
  if (!stored || stored->generation != summary->generation()) return nullptr;
  try {
    return std::make_shared<JoinedTable>(table, std::move(*summary), std::move(stored->bytes));
  } catch (const Error& error) {
    if (error.kind == ErrorKind::kMemoryLimit) throw;  // The next try may have room.
    return nullptr;  // A damaged synopsis must not keep the table from being read.
  }
}

JoinedTable::JoinedTable(Relation table, JoinSummary summary, std::vector<uint8_t> bytes)
    : planner_(AllowsPlanner(ReadMarker(table).value_or(""))),
      summary_(std::move(summary)),
      bytes_(std::move(bytes)),
      synopsis_(bytes_) {
  const auto& words = *summary_->attributes();
  std::vector<stored::Attribute> attributes(words.size() * sizeof(uint32_t) /
                                            sizeof(stored::Attribute));
  std::memcpy(static_cast<void*>(attributes.data()), words.data(),
              std::span(attributes).size_bytes());
  for (const stored::Attribute& learned : attributes)
    columns_.push_back(PresentType(table, learned));
  columns_.resize(synopsis_.model().table_columns());
  const auto is_empty = [](const stored::JoinKey* key) { return key->columns()->size() == 0; };
  if (summary_->keys()->size() != synopsis_.keys().size() ||
      std::any_of(summary_->keys()->begin(), summary_->keys()->end(), is_empty)) {
    throw Error(ErrorKind::kDamagedValue, "the stored synopsis is damaged");
  }
}

bool JoinedTable::ServesPlanner() const {
  return settings.enable == kEnableAll || (settings.enable == kEnableOn && planner_);
}

}  // namespace ufl::pg
