#pragma once

// Vectors of 32 bytes, which the compiler maps to the processor's own.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace ufl::estimate {

inline constexpr size_t kLanes = 8;
using Floats = float __attribute__((vector_size(32)));
using Integers = int32_t __attribute__((vector_size(32)));
using Words = uint64_t __attribute__((vector_size(32)));

[[nodiscard]] constexpr size_t RoundUp(size_t count, size_t step) {
  return (count + step - 1) / step * step;
}

template <class Lanes>
[[nodiscard]] Lanes Load(const void* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class Lanes>
void Store(const Lanes& lanes, void* to) {
  std::memcpy(to, &lanes, sizeof lanes);
}

}  // namespace ufl::estimate
