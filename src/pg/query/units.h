#pragma once

#include <algorithm>
#include <array>

#include "core/regress/cofactor_matrix.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// In the order of Unit.
constexpr std::array<Oid, 8> kTypesOfUnits = {NUMERICOID,   BOOLOID,        MONEYOID, DATEOID,
                                              TIMESTAMPOID, TIMESTAMPTZOID, TIMEOID,  INTERVALOID};

[[nodiscard]] constexpr Oid TypeOf(Unit unit) { return kTypesOfUnits[static_cast<size_t>(unit)]; }

// For a base type that is a number.
[[nodiscard]] constexpr Unit UnitOf(Oid type) {
  const auto* found = std::ranges::find(kTypesOfUnits, type);
  return found == kTypesOfUnits.end() ? Unit::kNumber
                                      : static_cast<Unit>(found - kTypesOfUnits.begin());
}

}  // namespace ufl::pg
