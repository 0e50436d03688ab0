#include "pg/query/scan/numbers.h"

#include <bit>
#include <limits>

#include "core/base/vectorize.h"
#include "pg/backend/boundary.h"
#include "pg/query/scan/decimal.h"

extern "C" {
#include <utils/date.h>
#include <utils/timestamp.h>
}

namespace ufl::pg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kDaysBefore2000 = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;

DoubleDouble Seconds(int64 microseconds) {
  return FromInteger(microseconds) / DoubleDouble{USECS_PER_SEC};
}

double DateValue(Datum value) {
  const DateADT date = DatumGetDateADT(value);
  if (DATE_NOT_FINITE(date)) return date < 0 ? -kInfinity : kInfinity;
  return date + kDaysBefore2000;
}

DoubleDouble TimestampValue(Datum value) {
  const Timestamp moment = DatumGetTimestamp(value);
  if (TIMESTAMP_NOT_FINITE(moment)) return {moment < 0 ? -kInfinity : kInfinity};
  return Seconds(moment) + DoubleDouble{kDaysBefore2000 * SECS_PER_DAY};
}

DoubleDouble IntervalValue(Datum value) {
  const Interval* interval = DatumGetIntervalP(value);
  const int years = interval->month / MONTHS_PER_YEAR;
  const double days =
      DAYS_PER_YEAR * years + DAYS_PER_MONTH * (interval->month % MONTHS_PER_YEAR) + interval->day;
  return Seconds(interval->time) + DoubleDouble::Product(days, SECS_PER_DAY);
}

}  // namespace

std::optional<ColumnKind> NumberKindOf(Oid type) {
  switch (type) {
    case FLOAT4OID:
      return ColumnKind::kFloat4;
    case FLOAT8OID:
      return ColumnKind::kFloat8;
    case NUMERICOID:
      return ColumnKind::kDecimal;
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case MONEYOID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case INTERVALOID:
      return ColumnKind::kExact;
    default:
      return std::nullopt;
  }
}

NumberDecoder::NumberDecoder(Oid type) : type_(type) {
  if (type != MONEYOID) return;
  // Money counts the locale's smallest unit.
  const Datum one = Call([] { return DirectFunctionCall1(int8_cash, Int64GetDatum(1)); });
  units_of_money_ = FromInteger(DatumGetInt64(one));
}

// `convert` neither throws nor allocates.
template <class Convert>
ValueColumn NumberDecoder::Fill(const DatumColumn& column, std::span<const uint32_t> rows,
                                const Convert& convert) {
  constexpr bool kHasLow = kIsDoubled<std::invoke_result_t<Convert, Datum>>;
  high_.resize(rows.size());
  low_.resize(kHasLow ? rows.size() : 0);
  Vectorized([=, high = high_.data(), low = low_.data()] {
    const auto store = [&](size_t i, Datum datum) {
      const DoubleDouble value{convert(datum)};
      high[i] = value.hi;
      if (kHasLow) low[i] = value.lo;
    };
    if (column.has_nulls) {
      for (size_t i = 0; i < rows.size(); ++i) {
        high[i] = std::numeric_limits<double>::quiet_NaN();
        if (!column.nulls[rows[i]]) store(i, column.values[rows[i]]);
      }
    } else if (rows.back() + 1 == rows.size()) {
      for (size_t i = 0; i < rows.size(); ++i) store(i, column.values[i]);
    } else {
      for (size_t i = 0; i < rows.size(); ++i) store(i, column.values[rows[i]]);
    }
  });
  return {high_.data(), kHasLow ? low_.data() : nullptr};
}

auto NumberDecoder::WithConversion(const auto& fill) const {
  switch (type_) {
    case BOOLOID:
      return fill([](Datum x) { return DatumGetBool(x) ? 1.0 : 0.0; });
    case INT2OID:
      return fill([](Datum x) { return static_cast<double>(DatumGetInt16(x)); });
    case INT4OID:
      return fill([](Datum x) { return static_cast<double>(DatumGetInt32(x)); });
    case INT8OID:
      return fill([](Datum x) { return FromInteger(DatumGetInt64(x)); });
    case FLOAT4OID:
      return fill([](Datum x) { return static_cast<double>(DatumGetFloat4(x)); });
    case FLOAT8OID:
      return fill([](Datum x) { return std::bit_cast<double>(x); });
    case MONEYOID:
      return fill(
          [units = units_of_money_](Datum x) { return FromInteger(DatumGetInt64(x)) / units; });
    case DATEOID:
      return fill([](Datum x) { return DateValue(x); });
    case TIMEOID:
      return fill([](Datum x) { return Seconds(DatumGetTimeADT(x)); });
    case INTERVALOID:
      return fill([](Datum x) { return IntervalValue(x); });
    case NUMERICOID:
      return fill([](Datum x) { return Decimal(BytesInPlace(x)).Value(); });
    default:
      return fill([](Datum x) { return TimestampValue(x); });
  }
}

ValueColumn NumberDecoder::Decode(const DatumColumn& column, std::span<const uint32_t> rows) {
  if (type_ == NUMERICOID) Detoast(column, rows);
  return WithConversion([&](const auto& convert) { return Fill(column, rows, convert); });
}

DoubleDouble NumberDecoder::DecodeOne(Datum value) const {
  constexpr uint32_t kRow = 0;
  if (type_ == NUMERICOID) Detoast({&value, nullptr, false}, {&kRow, 1});
  return WithConversion([&](const auto& convert) { return DoubleDouble{convert(value)}; });
}

}  // namespace ufl::pg
