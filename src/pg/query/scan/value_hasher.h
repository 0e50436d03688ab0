#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pg/query/scan/datum_batch.h"

namespace ufl::pg {

// Hashes values of any type that has a hash function, keeping nothing of them. Equal values get the
// same hash, in every database. This throws, and never longjmps.
class ValueHasher {
 public:
  // `type` is a base type.
  ValueHasher(Oid type, Oid collation);

  // The result lasts until the next call.
  const uint32_t* Hash(const DatumColumn& column, std::span<const uint32_t> rows);

 private:
  [[nodiscard]] uint32_t HashOne(Datum value) const;

  Oid collation_;
  bool is_enum_ = false;
  bool is_text_;
  FmgrInfo* function_ = nullptr;
  std::vector<uint32_t> hashes_;
};

}  // namespace ufl::pg
