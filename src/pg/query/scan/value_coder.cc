#include "pg/query/scan/value_coder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/base/vectorize.h"
#include "pg/query/scan/decimal.h"

extern "C" {
#include <utils/datum.h>
}

namespace ufl::pg {
namespace {

// The server has -0 equal 0, and every NaN equal every other.
int64_t FloatKey(double value) {
  return std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                                  : value + 0.0);
}

}  // namespace

ValueCoder::ValueCoder(const Equality& equality, bool keeps_values)
    : form_(equality.form), collation_(equality.collation), keeps_values_(keeps_values) {
  if (form_ != CanonicalForm::kNone) return;
  Call([&] {
    RegProcedure hash = InvalidOid;
    get_op_hash_functions(equality.operator_id, &hash, nullptr);
    fmgr_info(hash, &hash_);
    fmgr_info(get_opcode(equality.operator_id), &equals_);
  });
}

void ValueCoder::WriteDirect(Oid type, std::span<const Datum> values, int64_t* keys) {
  const auto write = [&](auto key_of) {
    Vectorized([=] { std::ranges::transform(values, keys, key_of); });
  };
  switch (type) {
    case FLOAT4OID:
      return write([](Datum x) { return FloatKey(DatumGetFloat4(x)); });
    case FLOAT8OID:
      return write([](Datum x) { return FloatKey(DatumGetFloat8(x)); });
    case BOOLOID:
      return write([](Datum x) { return DatumGetBool(x) ? 1 : 0; });
    case INT2OID:
      return write([](Datum x) { return DatumGetInt16(x); });
    case INT8OID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return write([](Datum x) { return DatumGetInt64(x); });
    default:
      return write([](Datum x) { return DatumGetInt32(x); });
  }
}

void ValueCoder::Canonicalize(Oid type, const DatumColumn& column, std::span<const uint32_t> rows) {
  canonical_.resize(rows.size());
  const auto fill = [&, out = canonical_.data()](auto bytes_of) {
    for (size_t i = 0; i < rows.size(); ++i)
      out[i] = column.IsNull(rows[i]) ? std::string_view() : bytes_of(rows[i]);
  };
  const auto address = [&](size_t row) { return DatumGetPointer(column.values[row]); };
  const auto stored = [&](size_t row) { return BytesInPlace(column.values[row]); };
  if (length_ == -1) Detoast(column, rows);

  if (IsDirect()) {
    direct_.resize(rows.back() + 1);
    WriteDirect(type, {column.values, direct_.size()}, direct_.data());
    fill([&](size_t row) {
      return std::string_view(reinterpret_cast<char*>(&direct_[row]), sizeof(int64_t));
    });
  } else if (type == NAMEOID) {
    fill([&](size_t row) { return std::string_view(address(row)); });
  } else if (length_ > 0) {
    fill([&](size_t row) { return std::string_view(address(row), length_); });
  } else if (form_ == CanonicalForm::kPaddedText) {
    fill([&](size_t row) { return stored(row).substr(0, stored(row).find_last_not_of(' ') + 1); });
  } else {
    fill(stored);
  }
  if (form_ != CanonicalForm::kNumeric) return;

  size_t room = 0;
  for (const std::string_view bytes : canonical_) room += bytes.size() + 4;
  decimals_.resize(room);
  char* next = decimals_.data();
  for (std::string_view& bytes : canonical_) {
    if (bytes.empty()) continue;
    bytes = {next, Decimal(bytes).WriteCanonical(next)};
    next += bytes.size();
  }
}

void ValueCoder::Encode(Oid type, const DatumColumn& column, std::span<const uint32_t> rows,
                        Unknown unknown, uint32_t* codes) {
  if (type != type_) Call([&] { get_typlenbyval(type, &length_, &by_value_); });
  type_ = type;
  if (form_ == CanonicalForm::kNone) return EncodeByOperator(column, rows, unknown, codes);
  Canonicalize(type, column, rows);
  if (unknown == Unknown::kIsMissing) return dictionary_.Find(canonical_, codes);
  dictionary_.Insert(canonical_, codes);
  for (size_t i = 0; keeps_values_ && count() < dictionary_.count(); ++i) {
    if (codes[i] > count()) Keep(column.values[rows[i]]);
  }
}

void ValueCoder::EncodeByOperator(const DatumColumn& column, std::span<const uint32_t> rows,
                                  Unknown unknown, uint32_t* codes) {
  if (length_ == -1) Detoast(column, rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    codes[i] = 0;
    if (column.IsNull(rows[i])) continue;
    const Datum value = column.values[rows[i]];
    const uint32_t hash =
        DatumGetUInt32(Call([&] { return FunctionCall1Coll(&hash_, collation_, value); }));
    const auto matches = [&](uint32_t code) {
      return DatumGetBool(
          Call([&] { return FunctionCall2Coll(&equals_, collation_, value, Value(code)); }));
    };
    codes[i] = unknown == Unknown::kIsMissing ? ids_.Find(hash, matches)
                                              : ids_.Insert(hash, matches, [&] { Keep(value); });
  }
}

void ValueCoder::Keep(Datum value) {
  starts_.Append(words_.size());
  if (by_value_) return words_.Append(value);
  const size_t bytes = Call([&] { return datumGetSize(value, false, length_); });
  words_.GrowTo(words_.size() + bytes / sizeof(Datum) + 1);
  std::memcpy(&words_[starts_.end()[-1]], DatumGetPointer(value), bytes);
}

Datum ValueCoder::Value(uint32_t code) const {
  const Datum& first_word = words_[starts_[code - 1]];
  return by_value_ ? first_word : PointerGetDatum(&first_word);
}

}  // namespace ufl::pg
