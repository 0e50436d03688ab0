#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/base/interrupt.h"
#include "pg/backend/boundary.h"

namespace ufl::pg {

constexpr size_t kBatchRows = 1280;

// One column of a batch of rows, as the server's values.
struct DatumColumn {
  Datum* values;
  bool* nulls;  // Meaningless without `has_nulls`.
  bool has_nulls;

  [[nodiscard]] bool IsNull(size_t row) const { return has_nulls && nulls[row]; }

  // Room for kBatchRows, in the current memory context. May longjmp.
  static DatumColumn Allocate() {
    return {palloc_array(Datum, kBatchRows), palloc_array(bool, kBatchRows), false};
  }
};

// The bytes of a value of varying length that is neither compressed nor stored elsewhere.
inline std::string_view BytesInPlace(Datum value) {
  return {VARDATA_ANY(DatumGetPointer(value)), VARSIZE_ANY_EXHDR(DatumGetPointer(value))};
}

// A batch of values that are large once unpacked can outweigh all that the engine holds. This
// throws.
inline void CheckBatchMemory() {
  if (CurrentMemoryContext->mem_allocated > (size_t{1} << 20))
    const MemoryCharge probe(CurrentMemoryContext->mem_allocated);
}

// Makes these rows' values such, in the current memory context. This throws.
inline void Detoast(const DatumColumn& column, std::span<const uint32_t> rows) {
  for (const uint32_t row : rows) {
    auto* value = reinterpret_cast<varlena*>(DatumGetPointer(column.values[row]));
    if (column.IsNull(row) || !(VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value))) continue;
    Poll();
    CheckBatchMemory();
    column.values[row] = Call([&] { return PointerGetDatum(pg_detoast_datum_packed(value)); });
  }
}

struct DatumBatch {
  size_t size = 0;
  std::span<const DatumColumn> columns;
};

// Where an input's rows come from. Scanning throws, and never longjmps.
class RowFeed {
 public:
  virtual ~RowFeed() = default;

  // A batch, and what it points to, lasts until `consume` returns.
  virtual void Scan(FunctionRef<void(const DatumBatch&)> consume) = 0;
};

// A child of the current memory context, for what lasts as long as one batch. May longjmp.
inline MemoryContext NewBatchContext() {
  return AllocSetContextCreate(CurrentMemoryContext, "ufl_qa batch", ALLOCSET_DEFAULT_SIZES);
}

}  // namespace ufl::pg
