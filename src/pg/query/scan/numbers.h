#pragma once

// Values of the server's types as numbers, with nothing rounded away.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/regress/cofactor_matrix.h"
#include "core/table/row_source.h"
#include "pg/query/scan/datum_batch.h"

namespace ufl::pg {

// Nothing for a type that is no number. `type` is a base type, here and below.
[[nodiscard]] std::optional<ColumnKind> NumberKindOf(Oid type);

// Dates count days and timestamps seconds, from 1970; times and intervals count seconds, as
// extract(epoch) does. This throws, and never longjmps.
class NumberDecoder {
 public:
  explicit NumberDecoder(Oid type);

  // The result lasts until the next call.
  ValueColumn Decode(const DatumColumn& column, std::span<const uint32_t> rows);
  [[nodiscard]] DoubleDouble DecodeOne(Datum value) const;

 private:
  // Calls `fill` with the function from a value of this type to its number.
  auto WithConversion(const auto& fill) const;
  template <class Convert>
  ValueColumn Fill(const DatumColumn& column, std::span<const uint32_t> rows,
                   const Convert& convert);

  Oid type_;
  DoubleDouble units_of_money_{1};
  std::vector<double> high_;
  std::vector<double> low_;
};

}  // namespace ufl::pg
