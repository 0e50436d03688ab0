#pragma once

// Models and matrices as SQL values, and the options that the regression's functions share.

#include "core/regress/value_format.h"
#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/query/cofactors/request.h"

namespace ufl::pg {

template <class Value>
[[nodiscard]] Datum ToDatum(const Value& value) {
  return TextDatum(Format<Value>::ToBytes(value));
}

// Refuses a value that exceeds the memory limit, before the server has unpacked it.
void CheckRoomToDetoast(Datum value);

template <class Value>
[[nodiscard]] Value FromDatum(Datum datum) {
  CheckRoomToDetoast(datum);
  const ScratchContext detoasted;
  return Format<Value>::FromBytes(BytesOf(datum));
}

// Whichever of them the function has. `columns` is another name for `features`.
[[nodiscard]] CofactorOptions ReadCofactorOptions(const Arguments& arguments);

[[nodiscard]] std::optional<size_t> ReadFolds(const Arguments& arguments);

// Says how many rows were dropped, and through which columns.
void NoteDroppedRows(const RowTally& rows);

}  // namespace ufl::pg
