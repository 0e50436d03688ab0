#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "core/base/memory.h"

namespace ufl {

// For what grows with an input's keys. It only grows, with zeros, and once it is large that takes
// no time and no second copy, where a Vector would keep a cancel waiting and need three times the
// memory.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  explicit Array(size_t size) { GrowTo(size); }
  Array(Array&& other) noexcept
      : bytes_(std::move(other.bytes_)), size_(std::exchange(other.size_, 0)) {}
  Array& operator=(Array&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    return *this;
  }

  // Does nothing if it is that long already.
  void GrowTo(size_t size) {
    if (size * sizeof(T) > bytes_.size()) bytes_.GrowTo(size * sizeof(T));
    if (size > size_) size_ = size;
  }

  void Append(std::span<const T> items) {
    GrowTo(size_ + items.size());
    std::memcpy(end() - items.size(), items.data(), items.size_bytes());
  }
  void Append(const T& item) { Append({&item, 1}); }

  // NOLINTBEGIN(readability-identifier-naming)
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] T* data() const { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  // NOLINTEND(readability-identifier-naming)
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }

 private:
  ZeroedBytes bytes_;
  size_t size_ = 0;
};

}  // namespace ufl
