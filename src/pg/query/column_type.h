#pragma once

// How a column's values become the bytes that a model keeps, and back.

#include <array>
#include <optional>
#include <string_view>

#include "pg/backend/server.h"

extern "C" {
#include <catalog/pg_attribute.h>
}

namespace ufl::pg {

// A model keeps no longer value.
inline constexpr size_t kWidestValue = 512;

struct ColumnType {
  // Throws.
  [[nodiscard]] static ColumnType Of(const FormData_pg_attribute& attribute);
  // Of an array's elements. It is ordered only if a model may keep them. Throws.
  [[nodiscard]] ColumnType Elements() const;

  AttrNumber number = InvalidAttrNumber;
  Oid type = InvalidOid;  // Of a domain, its base type.
  Oid collation = InvalidOid;
  int16 length = 0;
  bool by_value = false;
  // If not, a model knows only which rows are NULL.
  bool ordered = false;
};

// In the current memory context.
struct ArrayElements {
  Oid type;
  Datum* values;
  bool* nulls;
  int count;
};

// Nothing if there are more than `most`. Throws.
[[nodiscard]] std::optional<ArrayElements> ElementsOf(Datum array, int most);

// The bytes of `value`, without a header. They may lie in `value` itself. Throws.
[[nodiscard]] std::string_view ValueBytes(const Datum& value, int16 length, bool by_value);

// A value made again from its bytes, valid while this lives. It has no destructor.
class RestoredValue {
 public:
  // May longjmp.
  RestoredValue(const ColumnType& column, std::string_view bytes);
  RestoredValue(const RestoredValue&) = delete;
  RestoredValue& operator=(const RestoredValue&) = delete;

  [[nodiscard]] Datum datum() const { return datum_; }

 private:
  alignas(MAXIMUM_ALIGNOF) std::array<char, kWidestValue + VARHDRSZ> room_;
  Datum datum_;
};

// The same for a value of any width, in the current memory context. May longjmp.
[[nodiscard]] Datum RestoreValue(const ColumnType& column, std::string_view bytes);

// Whether ScalarOf knows the type. Throws.
[[nodiscard]] bool HasScalars(Oid type);
// Where a number or a time lies on a scale that the types of its kind share. May longjmp.
[[nodiscard]] std::optional<double> ScalarOf(Datum value, Oid type);

}  // namespace ufl::pg
