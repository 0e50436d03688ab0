#pragma once

#include <optional>

#include "pg/backend/server.h"

extern "C" {
#include <utils/typcache.h>
}

namespace ufl::pg {

// A type's default B-tree operator family, and the type that its operators take.
struct BtreeFamily {
  Oid family;
  Oid operand_type;
};

// Of the most common types. The type cache would scan a catalog for each, on a session's first
// query.
[[nodiscard]] inline std::optional<BtreeFamily> WellKnownFamily(Oid type) {
  // From pg_opfamily, whose header names only some.
  enum : Oid {
    kBool = 424,
    kDates = 434,
    kFloats = 1970,
    kIntegers = 1976,
    kNumeric = 1988,
    kText = 1994
  };
  switch (type) {
    case BOOLOID:
      return BtreeFamily{kBool, type};
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return BtreeFamily{kDates, type};
    case FLOAT4OID:
    case FLOAT8OID:
      return BtreeFamily{kFloats, type};
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return BtreeFamily{kIntegers, type};
    case NUMERICOID:
      return BtreeFamily{kNumeric, type};
    case TEXTOID:
    case VARCHAROID:
      return BtreeFamily{kText, TEXTOID};
    default:
      return std::nullopt;
  }
}

// May longjmp.
[[nodiscard]] inline BtreeFamily FamilyOf(Oid type) {
  if (const std::optional<BtreeFamily> known = WellKnownFamily(type)) return *known;
  const TypeCacheEntry* entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
  return {entry->btree_opf, entry->btree_opintype};
}

}  // namespace ufl::pg
