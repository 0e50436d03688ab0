#pragma once

// Models and matrices as values: versioned JSON that loses no bit, and the same document in CBOR
// for storage. Reading a damaged or newer one is an error.

#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/regress/model.h"
#include "core/regress/sum_cofactors.h"

namespace ufl {

// JSON is UTF-8. This converts a name or a level to that, or from it.
using Recoder = FunctionRef<std::string(const std::string&)>;

template <class Value>
struct Format {
  [[nodiscard]] static std::string ToBytes(const Value& value);
  [[nodiscard]] static Value FromBytes(std::string_view bytes);
  [[nodiscard]] static std::string ToJson(const Value& value, Recoder to_utf8);
  [[nodiscard]] static Value FromJson(std::string_view json, Recoder from_utf8);
};

extern template struct Format<CofactorMatrix>;
extern template struct Format<Model>;
extern template struct Format<Attempt>;  // Only between the processes of one call.

}  // namespace ufl
