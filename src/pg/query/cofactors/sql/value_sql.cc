#include "pg/query/cofactors/sql/value_sql.h"

#include "pg/query/cofactors/sql/sql_text.h"

namespace ufl::pg {
namespace {

// From 2^-9 to 2^62, the whole part of a float and 2^62 times its fraction are both bigints. Any
// other is a bigint times 2^k, and 2^-k is 5^k / 10^k. NaN is greater than Infinity.
constexpr const char* kFloats = R"(ARRAY(
      SELECT CASE
        WHEN @abs(x) >= 0.001953125 AND @abs(x) < 4e18 THEN @trunc(x)::@int8::@numeric + @round(
          (x - @trunc(x) * 4611686018427387904)::@int8::@numeric * 2.16840434497100886801490560173988342285156250e-19, 32)
        WHEN x = 0 OR @abs(x) = 'Infinity' THEN x::@numeric
        WHEN x <> 'NaN' THEN (
          SELECT @round((x / @power(2::@float8, k))::@int8::@numeric * @power(2::@numeric, GREATEST(k, 0))
              * @power(5::@numeric, GREATEST(0 - k, 0)) * @concat('1e', LEAST(k, 0))::@numeric,
            32 - @log(@abs(x))::@int4)
          FROM (SELECT GREATEST((@ln(@abs(x)) / @ln(2::@float8))::@int4 - 58, '-1074') AS k) k)
        END
      FROM (SELECT @unnest(ARRAY[{values}]::@float8[]) AS x) x))";

const char* NumberPattern(Oid type) {
  switch (type) {
    case BOOLOID:
      return "{x}::@bool::@int4::@numeric";
    case DATEOID:
      return "@trim_scale(@extract('epoch', {x}) / 86400)";
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case INTERVALOID:
      return "@extract('epoch', {x})";
    default:
      return "{x}::@numeric";
  }
}

const char* LevelTextPattern(Oid type) {
  switch (type) {
    case BOOLOID:
    case BPCHAROID:
    case TEXTOID:
    case VARCHAROID:
      return "{x}::@text";
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:  // JSON has them in ISO form, whatever the DateStyle.
      return "@jsonb_array_element_text(@to_jsonb(ARRAY[{x}]), 0)";
    case FLOAT4OID:
    case FLOAT8OID:  // extra_float_digits may be set to round them.
      return "CASE WHEN {x}::@text::@float8 <> {x} THEN "
             "@btrim(@to_char({x}::@float8, '9.9999999999999999EEEE')) ELSE {x}::@text END";
    default:
      return "CASE WHEN {x} IS NOT NULL THEN @concat({x}) END";
  }
}

}  // namespace

std::string NumberSql(const std::string& value, Oid type) {
  return Sql(NumberPattern(type), {{"x", LevelSql(value, type)}});
}

std::string FloatsSql(std::span<const std::string> values) {
  return Sql(kFloats, {{"values", Joined(values, ", ")}});
}

std::string LevelSql(const std::string& value, Oid type) {
  if (!IsFloat(type) && type != NUMERICOID) return value;
  return Sql("CASE WHEN {x} <> 'NaN' THEN {x} END", {{"x", value}});
}

std::string LevelTextSql(const std::string& value, Oid type) {
  return Sql("(" + std::string(LevelTextPattern(type)) + ") COLLATE @\"default\"", {{"x", value}});
}

}  // namespace ufl::pg
