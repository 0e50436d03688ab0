#pragma once

// Turns the values of a key's column into 64 bits: integers as they are, and others by their hash.
// An estimate can afford the rare collision, and no value need be kept. Everything here throws.

#include <cstdint>
#include <optional>
#include <span>

#include "pg/query/column_type.h"
#include "pg/query/equality.h"
#include "pg/query/scan/datum_batch.h"

namespace ufl::pg {

// Nothing if the column is gone, or kept out of the statistics.
[[nodiscard]] std::optional<ColumnType> TypeForStatistics(Oid table, AttrNumber column);

class KeyCoder {
 public:
  // Nothing if the column can be no key.
  [[nodiscard]] static std::optional<KeyCoder> For(Oid table, AttrNumber column);

  // Whether equal values of the two columns get the same bits.
  [[nodiscard]] bool Matches(const KeyCoder& other) const { return equality_ == other.equality_; }
  [[nodiscard]] bool keeps_order() const { return equality_.form == CanonicalForm::kInteger; }
  // NULL becomes kNullKey. It may leave garbage in the current memory context.
  void Encode(const DatumColumn& column, std::span<int64_t> keys) const;

 private:
  KeyCoder(const ColumnType& type, const Equality& equality, FmgrInfo* hash)
      : type_(type), equality_(equality), hash_(hash) {}

  ColumnType type_;
  Equality equality_;
  FmgrInfo* hash_;
};

}  // namespace ufl::pg
