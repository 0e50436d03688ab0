#pragma once

// Compiles a function for AVX-512, for AVX2 and for any x86-64; the loader picks one. What it
// calls is inlined, or it would stay at the baseline. GCC takes a call through the chosen pointer
// for one that cannot throw, so such a function must neither allocate nor poll.
#if defined(__x86_64__) && !defined(__clang__)
#define UFL_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define UFL_VECTORIZED
#endif

namespace ufl {

template <class Kernel>
UFL_VECTORIZED void Vectorized(const Kernel kernel) {
  kernel();
}

}  // namespace ufl
