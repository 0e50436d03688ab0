#include "pg/query/scan/value_hasher.h"

extern "C" {
#include <access/detoast.h>
#include <catalog/pg_collation.h>
#include <common/hashfn.h>
#include <utils/typcache.h>
}

namespace ufl::pg {

ValueHasher::ValueHasher(Oid type, Oid collation)
    : collation_(OidIsValid(collation) ? collation : DEFAULT_COLLATION_OID),
      is_text_(type == TEXTOID || type == VARCHAROID) {
  Call([&] {
    is_enum_ = type_is_enum(type);
    function_ = &lookup_type_cache(type, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo;
  });
}

// May longjmp.
uint32_t ValueHasher::HashOne(Datum value) const {
  // Fetching a document would cost more than all else, and its length is nearly as telling.
  constexpr size_t kLongestText = 2000;
  if (is_text_ && toast_raw_datum_size(value) > kLongestText) return toast_raw_datum_size(value);
  if (!is_enum_) return DatumGetUInt32(FunctionCall1Coll(function_, collation_, value));
  // The server's own hash is of the label's OID, which a dump changes.
  const char* label = DatumGetCString(DirectFunctionCall1(enum_out, value));
  return hash_bytes(reinterpret_cast<const unsigned char*>(label), static_cast<int>(strlen(label)));
}

const uint32_t* ValueHasher::Hash(const DatumColumn& column, std::span<const uint32_t> rows) {
  hashes_.resize(rows.size());
  Call([&] {
    for (size_t i = 0; i < rows.size(); ++i)
      hashes_[i] = column.IsNull(rows[i]) ? 0 : HashOne(column.values[rows[i]]);
  });
  return hashes_.data();
}

}  // namespace ufl::pg
