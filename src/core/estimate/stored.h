#pragma once

#include <span>

#include "core/base/error.h"
#include "core/estimate/model_generated.h"

namespace ufl::estimate {

template <class T>
[[nodiscard]] std::span<const T> SpanOf(const flatbuffers::Vector<T>* vector) {
  return {vector->data(), vector->size()};
}

// The verifier shows that a buffer's vectors lie inside it; its readers check that they agree.
inline void RequireIntact(bool condition) {
  if (!condition) throw Error(ErrorKind::kDamagedValue, "the stored model is damaged");
}

}  // namespace ufl::estimate
