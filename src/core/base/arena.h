#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "core/base/memory.h"

namespace ufl {

// Counted memory for many small things that end together. Freeing millions of them one by one would
// keep a cancel waiting. What it gives never moves.
class Arena {
 public:
  // All zeros.
  template <class T>
  [[nodiscard]] std::span<T> Zeros(size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {static_cast<T*>(Take(count * sizeof(T))), count};
  }

  // A copy, with zeros after it up to `count`.
  template <class T>
  [[nodiscard]] std::span<T> Copy(const T* items, size_t size, size_t count) {
    const std::span<T> copy = Zeros<T>(count);
    std::copy_n(items, size, copy.data());
    return copy;
  }

  // For a list that grows from nothing, and only by this. It has room up to the next power of two.
  // An item is `width` values.
  template <class T>
  [[nodiscard]] T* RoomForOneMore(T* list, size_t size, size_t width = 1) {
    if ((size & (size - 1)) != 0) return list;
    return Copy(list, size * width, std::max<size_t>(2 * size, 1) * width).data();
  }

  // Keeps what the other has given alive.
  void Adopt(Arena other);

 private:
  void* Take(size_t bytes);

  std::vector<ZeroedBytes> chunks_;  // The last one is being filled.
  size_t used_ = 0;                  // Of that.
  size_t total_ = 0;
};

}  // namespace ufl
