#include "pg/query/scan/levels.h"

#include <algorithm>
#include <cmath>

#include "core/base/array.h"
#include "pg/backend/lists.h"
#include "pg/backend/qualified_name.h"
#include "pg/backend/versions.h"
#include "pg/query/scan/decimal.h"

extern "C" {
#include <catalog/namespace.h>
#include <catalog/pg_collation.h>
#include <mb/pg_wchar.h>
#include <utils/guc.h>
#include <utils/regproc.h>
#include <utils/sortsupport.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// The functions down to CategoricalColumn() may longjmp.

// Reading a level of an array or a row could run the checks of a domain, which are somebody's code.
bool CanBeLevel(Oid type) {
  const TypeCacheEntry* entry =
      lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_CMP_PROC_FINFO);
  return (entry->typtype == TYPTYPE_ENUM ||
          (entry->typtype == TYPTYPE_BASE && !type_is_array(type))) &&
         OidIsValid(entry->eq_opr) && OidIsValid(entry->lt_opr) && OidIsValid(entry->cmp_proc) &&
         op_hashjoinable(entry->eq_opr, type);
}

Equality DefaultEquality(Oid type, Oid collation) {
  const std::optional<Equality> equality =
      EqualityOf(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr, type, collation);
  if (!equality) {
    ereport(ERROR, (errcode(ERRCODE_INDETERMINATE_COLLATION),
                    errmsg("could not determine which collation to use for a categorical column"),
                    errhint("Use the COLLATE clause to set the collation explicitly.")));
  }
  return *equality;
}

// Whoever may read a column may sort it, so these look-ups ask for no right to the schema.
Oid SchemaOf(const char* qualified, char** name) {
  char* schema = nullptr;
  DeconstructQualifiedName(ParseQualifiedName(qualified), &schema, name);
  return schema == nullptr ? InvalidOid : get_namespace_oid(schema, true);
}

Oid FindType(const char* qualified) {
  char* name = nullptr;
  const Oid schema = SchemaOf(qualified, &name);
  const Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                                   ObjectIdGetDatum(schema));
  return OidIsValid(type) && CanBeLevel(type) ? type : InvalidOid;
}

Oid FindCollation(const char* qualified) {
  char* name = nullptr;
  const Oid schema = SchemaOf(qualified, &name);
  for (const int encoding : {GetDatabaseEncoding(), -1}) {
    const Oid found = GetSysCacheOid3(COLLNAMEENCNSP, Anum_pg_collation_oid, CStringGetDatum(name),
                                      Int32GetDatum(encoding), ObjectIdGetDatum(schema));
    if (OidIsValid(found)) return found;
  }
  return InvalidOid;
}

char* PortableText(Oid type, Datum value) {
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &output, &is_varlena);
  if (type == TEXTOID || type == VARCHAROID || type == INT2OID || type == INT4OID ||
      type == INT8OID || type == NUMERICOID || type == UUIDOID)
    return OidOutputFunctionCall(output, value);
  if (type == BOOLOID) return pstrdup(DatumGetBool(value) ? "true" : "false");
  if (type == BPCHAROID) return TextDatumGetCString(DirectFunctionCall1(rtrim1, value));
  const int nesting = UsePortableFormats();
  char* text = OidOutputFunctionCall(output, value);
  AtEOXact_GUC(true, nesting);
  return text;
}

struct NumberedValue {
  Datum value;
  size_t number;
};

void ReadLevels(Oid type, std::span<const std::string_view> levels, NumberedValue* values) {
  Oid function = InvalidOid;
  Oid parameter = InvalidOid;
  FmgrInfo input;
  getTypeInputInfo(type, &function, &parameter);
  fmgr_info(function, &input);
  for (size_t i = 0; i < levels.size(); ++i) {
    CHECK_FOR_INTERRUPTS();
    char* text = pnstrdup(levels[i].data(), levels[i].size());
    values[i] = {InputFunctionCall(&input, text, parameter, -1), i};
    pfree(text);
  }
}

int CompareValues(const void* a, const void* b, void* order) {
  CHECK_FOR_INTERRUPTS();
  return ApplySortComparator(static_cast<const NumberedValue*>(a)->value, false,
                             static_cast<const NumberedValue*>(b)->value, false,
                             As<SortSupportData>(order));
}

Oid Require(Oid (*find)(const char*), const char* what, const std::string& name,
            const Column& column) {
  const Oid found = Call([&] { return find(name.c_str()); });
  if (OidIsValid(found)) return found;
  throw Error(ErrorKind::kWrongType,
              "the levels of column " + Quoted(column.name) + " cannot be put in order",
              std::string("This database has no such ") + what + " as " + name + ".");
}

}  // namespace

int UsePortableFormats() {
  const int nesting = NewGUCNestLevel();
  for (const auto& [name, setting] : {std::pair{"datestyle", "ISO"},
                                      {"intervalstyle", "postgres"},
                                      {"timezone", "UTC"},
                                      {"extra_float_digits", "1"},
                                      {"bytea_output", "hex"}}) {
    set_config_option(name, setting, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
  }
  return nesting;
}

std::string LevelTextOf(Oid type, Datum value) {
  return Call([&] { return PortableText(type, value); });
}

bool IsCategoricalByDefault(Oid type) {
  char category = 0;
  bool preferred = false;
  Call([&] { get_type_category_preferred(type, &category, &preferred); });
  return category == TYPCATEGORY_STRING || category == TYPCATEGORY_ENUM || type == UUIDOID ||
         type == CHAROID;
}

Column CategoricalColumn(const std::string& name, Oid type, Oid collation) {
  if (!Call([&] { return CanBeLevel(type); })) {
    throw Error(ErrorKind::kWrongType, "column " + Quoted(name) + " of type " + Call([&] {
                                         return format_type_be(type);
                                       }) + " cannot be categorical",
                "Levels must be single values that can be hashed and sorted.", "Cast it to text.");
  }
  Column column{name, ColumnKind::kCategorical};
  column.type = Call([&] {
    return QualifiedName(TYPEOID, type, &FormData_pg_type::typnamespace,
                         &FormData_pg_type::typname);
  });
  if (!OidIsValid(collation)) return column;
  column.collation = Call([&] {
    return QualifiedName(COLLOID, collation, &FormData_pg_collation::collnamespace,
                         &FormData_pg_collation::collname);
  });
  return column;
}

Oid TypeOfLevels(const Column& column) { return Require(FindType, "type", column.type, column); }

Oid CollationOfLevels(const Column& column) {
  return column.collation.empty() ? InvalidOid
                                  : Require(FindCollation, "collation", column.collation, column);
}

Datum LevelValue(Oid type, const std::string& level) {
  return Call([&] {
    CHECK_FOR_INTERRUPTS();
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &input, &parameter);
    return OidInputFunctionCall(input, pstrdup(level.c_str()), parameter, -1);
  });
}

std::vector<size_t> RankLevels(const Column& column, std::span<const std::string_view> levels) {
  const ScratchContext scratch;
  const Oid type = TypeOfLevels(column);
  SortSupportData order{.ssup_cxt = CurrentMemoryContext,
                        .ssup_collation = CollationOfLevels(column)};
  Array<NumberedValue> values(levels.size());
  std::vector<size_t> ranks(levels.size());
  Call([&] {
    ReadLevels(type, levels, values.data());
    PrepareSortSupportFromOrderingOp(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr, &order);
    qsort_arg(values.data(), values.size(), sizeof(NumberedValue), CompareValues, &order);
    for (size_t i = 1, rank = 0; i < values.size(); ++i) {
      rank += CompareValues(&values[i - 1], &values[i], &order) < 0 ? 1 : 0;
      ranks[values[i].number] = rank;
    }
  });
  return ranks;
}

LevelDecoder::LevelDecoder(Oid type, Oid collation, bool drops_nan)
    : type_(type),
      drops_nan_(drops_nan),
      coder_(Call([&] { return DefaultEquality(type, collation); }), true) {}

bool LevelDecoder::IsNan(uint32_t code) const {
  const Datum value = coder_.Value(code);
  return (type_ == FLOAT4OID && std::isnan(DatumGetFloat4(value))) ||
         (type_ == FLOAT8OID && std::isnan(DatumGetFloat8(value))) ||
         (type_ == NUMERICOID && std::isnan(Decimal(BytesInPlace(value)).Value().hi));
}

const uint32_t* LevelDecoder::Decode(const DatumColumn& column, std::span<const uint32_t> rows) {
  codes_.resize(rows.size());
  const uint32_t known = coder_.count();
  coder_.Encode(type_, column, rows, ValueCoder::Unknown::kIsAdded, codes_.data());
  for (uint32_t code = known + 1; drops_nan_ && code <= coder_.count(); ++code) {
    if (IsNan(code)) nan_code_ = code;
  }
  if (nan_code_ != 0) std::ranges::replace(codes_, nan_code_, 0);
  return codes_.data();
}

std::string LevelDecoder::Text(uint32_t code) const {
  return LevelTextOf(type_, coder_.Value(code));
}

}  // namespace ufl::pg
