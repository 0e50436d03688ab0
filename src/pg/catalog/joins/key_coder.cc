#include <string>

#include "core/estimate/joins/key_rows.h"

#include "pg/query/scan/value_coder.h"

#include "pg/backend/versions.h"
#include "pg/catalog/joins/key_coder.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace ufl::pg {

std::optional<ColumnType> TypeForStatistics(Oid table, AttrNumber column) {
  HeapTuple row = Call([&] { return SearchSysCacheCopyAttNum(table, column); });
  if (!HeapTupleIsValid(row) || column < 1) return std::nullopt;
  const auto& attribute = *As<FormData_pg_attribute>(GETSTRUCT(row));
  if (!Call([&] { return IsAnalyzed(table, attribute); })) return std::nullopt;
  return ColumnType::Of(attribute);
}

std::optional<KeyCoder> KeyCoder::For(Oid table, AttrNumber column) {
  const std::optional<ColumnType> type = TypeForStatistics(table, column);
  if (!type || !type->ordered) return std::nullopt;
  TypeCacheEntry* entry = Call([&] {
    return lookup_type_cache(type->type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_EXTENDED_PROC_FINFO);
  });
  if (!OidIsValid(entry->eq_opr) || !OidIsValid(entry->hash_extended_proc)) return std::nullopt;
  const auto equality =
      Call([&] { return EqualityOf(entry->eq_opr, type->type, type->collation); });
  if (!equality) return std::nullopt;
  return KeyCoder(*type, *equality, &entry->hash_extended_proc_finfo);
}

void KeyCoder::Encode(const DatumColumn& column, std::span<int64_t> keys) const {
  if (keeps_order()) ValueCoder::WriteDirect(type_.type, {column.values, keys.size()}, keys.data());
  Call([&] {
    for (size_t row = 0; row < keys.size(); ++row) {
      if (column.IsNull(row)) {
        keys[row] = estimate::kNullKey;
      } else if (!keeps_order()) {
        keys[row] = DatumGetInt64(
            FunctionCall2Coll(hash_, type_.collation, column.values[row], Int64GetDatum(0)));
      }
    }
  });
}

}  // namespace ufl::pg
