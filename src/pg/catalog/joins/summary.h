#pragma once

// What is known of a table's joins without loading its synopsis. A partitioned table has one for
// all its partitions. Everything here throws.

#include <optional>
#include <string>
#include <vector>

#include "pg/catalog/description.h"
#include "pg/catalog/joins/summary_generated.h"

#include "pg/catalog/access.h"

namespace ufl::pg {

// A synopsis takes at most this part of its table's budget.
inline constexpr size_t kBudgetPerJoinByte = 4;

class JoinSummary {
 public:
  // Nothing if there is none, or none that this version can read.
  [[nodiscard]] static std::optional<JoinSummary> Read(Oid table);

  const stored::JoinSummary* operator->() const {
    return stored::GetJoinSummary(section_.bytes.data());
  }
  // When it was built. Synopses fit together only if they have the same.
  [[nodiscard]] int64_t generation() const { return section_.generation; }
  // Of this and the synopsis.
  [[nodiscard]] size_t StoredBytes() const {
    return section_.bytes.size() + (*this)->synopsis_bytes();
  }
  [[nodiscard]] double Rows() const;
  // Null if it had no such part.
  [[nodiscard]] const stored::JoinPart* FindPart(Oid id) const;
  // About how many rows of a part came, went or changed until it was in this state.
  [[nodiscard]] double ChangedRows(const stored::JoinPart& later) const;
  // The same until its model was last learned.
  [[nodiscard]] double ChangedRows(Oid part, const Description& learned) const;

 private:
  explicit JoinSummary(StoredSection section) : section_(std::move(section)) {}

  StoredSection section_;
};

// The table itself, or the top of its tree of partitions. These two take no lock.
[[nodiscard]] Oid RootOf(Oid table);
// The table itself, or the partitions that hold its rows, in the order of their ids.
[[nodiscard]] std::vector<Oid> PartsOf(Oid root);

// What is stored for joins; of a partition, its part.
[[nodiscard]] size_t JoinBytes(Oid table);
// What learning leaves for them, so that a later synopsis may be a little larger.
[[nodiscard]] size_t RoomForJoins(Oid table, size_t budget);
// For ufl_qa.status: those with tables that the user owns or may read.
[[nodiscard]] std::vector<std::string> DescribeJoins(Oid table);

}  // namespace ufl::pg
