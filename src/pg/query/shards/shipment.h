#pragma once

// An input's rows on their way to a shard. A row is a bit for each NULL and then the other values:
// integers and floats by their bytes, lowest first, and the rest as text that ends in a zero byte.
// Everything here throws, and never longjmps.

#include <span>
#include <string>
#include <string_view>

#include "core/base/array.h"
#include "core/base/function_ref.h"
#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <executor/tuptable.h>
}

namespace ufl::pg {

struct Shipment {
  // A hash of 128 bits over the rows, in any order, and their count.
  std::string digest;
  int64_t rows = 0;
  size_t bytes = 0;  // Of the text.
  Datum text = 0;    // Unless it would be too long.
};

// `columns` are expressions over the feed's, which `outputs` describe. The text lives in the
// current memory context.
[[nodiscard]] Shipment Pack(RowFeed& feed, const List* outputs, const List* columns,
                            size_t most_bytes);

// Reads any bytes safely, as rows of the slot's types. `consume` may longjmp.
void Unpack(std::string_view bytes, TupleTableSlot* slot, FunctionRef<void()> consume);

// postgres_fdw carries only text. It comes in pieces, for no cancel is heard within one, here or in
// postgres_fdw. Each can be decoded alone, and so can all of them joined.
void ToBase64(std::string_view bytes, FunctionRef<void(std::string_view piece)> take);
// Adds to `bytes`.
void FromBase64(std::string_view text, Array<char>& bytes);

}  // namespace ufl::pg
