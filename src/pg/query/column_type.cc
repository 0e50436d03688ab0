#include <span>

#include "pg/query/column_type.h"

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/query/btree_family.h"
#include "pg/query/scan/datum_batch.h"
#include "pg/query/scan/decimal.h"

extern "C" {
#include <utils/array.h>
#include <utils/date.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// Containers are left out: their bytes name other types, which can change under a stored model.
bool HasOrder(Oid type) {
  if (WellKnownFamily(type)) return true;
  const char kind = get_typtype(type);
  if (kind != TYPTYPE_BASE && kind != TYPTYPE_ENUM) return false;
  if (type_is_array(type) || type == JSONBOID) return false;
  return OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr);
}

// May longjmp.
Datum Restore(const ColumnType& column, std::string_view bytes, std::span<char> room) {
  Datum datum = PointerGetDatum(room.data());
  const bool varies = column.length == -1;
  const size_t expected = column.by_value ? sizeof(Datum) : column.length;
  if ((!varies && bytes.size() != expected) ||
      (!column.by_value && bytes.size() + VARHDRSZ > room.size())) {
    ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a stored model is damaged"),
                    errhint("ANALYZE the table to learn it again.")));
  }
  if (varies) SET_VARSIZE(room.data(), bytes.size() + VARHDRSZ);
  char* target = varies ? VARDATA(room.data()) : room.data();
  bytes.copy(column.by_value ? reinterpret_cast<char*>(&datum) : target, bytes.size());
  return datum;
}

}  // namespace

ColumnType ColumnType::Of(const FormData_pg_attribute& attribute) {
  return Call([&] {
    const Oid type = getBaseType(attribute.atttypid);
    const bool fits = attribute.attlen >= -1 && attribute.attlen <= static_cast<int>(kWidestValue);
    return ColumnType{attribute.attnum,       type,
                      attribute.attcollation, attribute.attlen,
                      attribute.attbyval,     fits && HasOrder(type)};
  });
}

ColumnType ColumnType::Elements() const {
  FormData_pg_attribute element{.attnum = number, .attcollation = collation};
  element.atttypid = Call([&] { return get_element_type(type); });
  // Arrays of floats are vectors, not sets.
  if (!OidIsValid(element.atttypid) || element.atttypid == FLOAT4OID ||
      element.atttypid == FLOAT8OID || length != -1) {
    return {};
  }
  Call([&] { get_typlenbyval(element.atttypid, &element.attlen, &element.attbyval); });
  return Of(element);
}

std::optional<ArrayElements> ElementsOf(Datum array, int most) {
  return Call([&]() -> std::optional<ArrayElements> {
    ArrayType* whole = DatumGetArrayTypeP(array);
    if (ArrayGetNItems(ARR_NDIM(whole), ARR_DIMS(whole)) > most) return std::nullopt;
    const TypeCacheEntry* type = lookup_type_cache(ARR_ELEMTYPE(whole), 0);
    ArrayElements elements{type->type_id};
    deconstruct_array(whole, type->type_id, type->typlen, type->typbyval, type->typalign,
                      &elements.values, &elements.nulls, &elements.count);
    return elements;
  });
}

std::string_view ValueBytes(const Datum& value, int16 length, bool by_value) {
  if (by_value) return {reinterpret_cast<const char*>(&value), sizeof value};
  if (length == -1) return BytesOf(value);
  return {DatumGetPointer(value), static_cast<size_t>(Max(length, 0))};
}

RestoredValue::RestoredValue(const ColumnType& column, std::string_view bytes)
    : datum_(Restore(column, bytes, room_)) {}

Datum RestoreValue(const ColumnType& column, std::string_view bytes) {
  const size_t size = column.by_value ? 0 : bytes.size() + VARHDRSZ;
  return Restore(column, bytes, {size > 0 ? As<char>(palloc(size)) : nullptr, size});
}

bool HasScalars(Oid type) {
  return Call(
      [&] { return type == NUMERICOID || type == INTERVALOID || ScalarOf(0, type).has_value(); });
}

std::optional<double> ScalarOf(Datum value, Oid type) {
  switch (type) {
    case INT2OID:
      return DatumGetInt16(value);
    case INT4OID:
      return DatumGetInt32(value);
    case OIDOID:
      return DatumGetObjectId(value);
    case INT8OID:
    case MONEYOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return static_cast<double>(DatumGetInt64(value));
    case FLOAT4OID:
      return DatumGetFloat4(value);
    case FLOAT8OID:
      return DatumGetFloat8(value);
    case NUMERICOID:
      return Decimal(BytesInPlace(PointerGetDatum(PG_DETOAST_DATUM_PACKED(value)))).Value().hi;
    case DATEOID:
      return date2timestamp_no_overflow(DatumGetDateADT(value));
    case INTERVALOID: {
      const Interval& span = *DatumGetIntervalP(value);
      const double days = span.day + span.month * double{DAYS_PER_MONTH};
      return static_cast<double>(span.time) + days * USECS_PER_DAY;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace ufl::pg
