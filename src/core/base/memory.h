#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace ufl {

// Counted memory. Past the innermost MemoryLimit it throws an Error of kind kMemoryLimit.
[[nodiscard]] void* Allocate(size_t bytes);
void Release(void* block, size_t bytes) noexcept;
[[nodiscard]] size_t BytesInUse();

// Has the kernel supply a large new block's pages now, with polls, and not all at once in a loop
// that has none. It writes zeros here and there. Allocate does this itself.
void TouchPages(void* block, size_t bytes);

// While it lives, counted memory may grow by at most `bytes`, and by no more than outer limits
// allow.
class MemoryLimit {
 public:
  explicit MemoryLimit(size_t bytes);
  ~MemoryLimit();
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;

 private:
  size_t outer_ceiling_;
};

// Counts bytes that something else holds, for as long as it lives.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  explicit MemoryCharge(size_t bytes);
  MemoryCharge(const MemoryCharge& other) : MemoryCharge(other.bytes_) {}
  MemoryCharge(MemoryCharge&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge();

 private:
  size_t bytes_ = 0;
};

// Counted bytes that start as zeros. A large block is pages of its own, which the kernel zeroes
// when they are first touched, and moves without copying.
class ZeroedBytes {
 public:
  ZeroedBytes() = default;
  ZeroedBytes(ZeroedBytes&& other) noexcept { *this = std::move(other); }
  ZeroedBytes& operator=(ZeroedBytes&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~ZeroedBytes();

  // To at least this size, with room to spare if it has grown before.
  void GrowTo(size_t size);

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

template <class T>
struct CountedAllocator {
  using value_type = T;

  CountedAllocator() = default;
  template <class Other>
  CountedAllocator(const CountedAllocator<Other>&) {}  // NOLINT(google-explicit-constructor)

  // NOLINTBEGIN(bugprone-sizeof-expression, readability-identifier-naming)
  T* allocate(size_t count) { return static_cast<T*>(Allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) noexcept { Release(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression, readability-identifier-naming)

  friend bool operator==(const CountedAllocator&, const CountedAllocator&) { return true; }
};

// For whatever grows with the data.
template <class T>
using Vector = std::vector<T, CountedAllocator<T>>;

}  // namespace ufl
