#pragma once

// Models and matrices as values: versioned JSON that loses no bit, and the same fields as plain
// bytes for storage. Reading a damaged or newer one is an error.

#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/regress/model.h"
#include "core/regress/sum_cofactors.h"

namespace ufl {

// JSON is UTF-8. This converts a name or a level to that, or from it.
using Recoder = FunctionRef<std::string(const std::string&)>;

// Stored bytes begin with the version and a hash of the rest, so this many tell values apart.
constexpr size_t kStoredHeaderBytes = 20;

// For CofactorMatrix and Model. An Attempt has only bytes, between the processes of one call.
template <class Value>
struct Format {
  [[nodiscard]] static std::string ToBytes(const Value& value);
  [[nodiscard]] static Value FromBytes(std::string_view bytes);
  // Writes the header of such bytes.
  static void Seal(std::string& bytes);
  [[nodiscard]] static std::string ToJson(const Value& value, Recoder to_utf8);
  [[nodiscard]] static Value FromJson(std::string_view text, Recoder from_utf8);
};

// A matrix's fields alone, for bytes that never leave the process. Unpacking reuses the memory that
// `matrix` has.
[[nodiscard]] std::string_view PackMatrix(const CofactorMatrix& matrix, Arena& arena);
void UnpackMatrix(std::string_view bytes, CofactorMatrix& matrix);

}  // namespace ufl
