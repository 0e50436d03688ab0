#include "core/base/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "core/base/error.h"
#include "core/base/interrupt.h"

namespace ufl {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kPage = 4096;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSlowToTouch = size_t{16} << 20;
constexpr size_t kWorthReturning = size_t{64} << 20;

size_t bytes_in_use = 0;
size_t peak = 0;
size_t ceiling = SIZE_MAX;

// Small blocks take the allocator's fast path, which gives only the default alignment.
std::align_val_t AlignmentFor(size_t bytes) {
  if (bytes >= kHugePage) return std::align_val_t{kHugePage};
  return std::align_val_t{bytes >= 1024 ? kCacheLine : alignof(std::max_align_t)};
}

void CheckRoomFor(size_t bytes) {
  peak = std::max(peak, bytes_in_use);
  if (bytes <= ceiling - std::min(ceiling, bytes_in_use)) return;
  throw Error(ErrorKind::kMemoryLimit, "this call needs more memory than ufl_qa.memory_limit", "",
              "Raise ufl_qa.memory_limit.");
}

}  // namespace

void* Allocate(size_t bytes) {
  CheckRoomFor(bytes);
  void* block = ::operator new(bytes, AlignmentFor(bytes));
  bytes_in_use += bytes;
  // Large tables are probed at random, and their page faults would cost more than filling them.
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
  try {
    TouchPages(block, bytes);
  } catch (...) {
    Release(block, bytes);
    throw;
  }
  return block;
}

void TouchPages(void* block, size_t bytes) {
  if (bytes < kSlowToTouch) return;
  for (size_t at = 0; at < bytes; at += kPage) {
    if (at % kHugePage == 0) Poll();
    static_cast<volatile char*>(block)[at] = 0;
  }
}

void Release(void* block, size_t bytes) noexcept {
  bytes_in_use -= bytes;
  ::operator delete(block, AlignmentFor(bytes));
}

ZeroedBytes::~ZeroedBytes() {
  if (size_ < kHugePage) {
    Release(data_, size_);
  } else {
    munmap(data_, size_);
    bytes_in_use -= size_;
  }
}

void ZeroedBytes::GrowTo(size_t size) {
  const bool was_mapped = size_ >= kHugePage;
  size = std::max(size, size_ + (was_mapped ? size_ / 8 : size_));
  ZeroedBytes grown;
  if (size < kHugePage) {
    grown.data_ = std::memset(Allocate(size), 0, size);
  } else {
    size = (size + kHugePage - 1) / kHugePage * kHugePage;
    const size_t added = size - (was_mapped ? size_ : 0);
    CheckRoomFor(added);
    void* pages = was_mapped ? mremap(data_, size_, size, MREMAP_MAYMOVE)
                             : mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, size, MADV_HUGEPAGE);
    bytes_in_use += added;
    grown.data_ = pages;
    if (was_mapped) {
      data_ = nullptr;
      size_ = 0;
    }
  }
  grown.size_ = size;
  if (size_ > 0) std::memcpy(grown.data_, data_, size_);
  *this = std::move(grown);
}

MemoryCharge::MemoryCharge(size_t bytes) : bytes_(bytes) {
  CheckRoomFor(bytes);
  bytes_in_use += bytes;
}

MemoryCharge::~MemoryCharge() { bytes_in_use -= bytes_; }

size_t BytesInUse() { return bytes_in_use; }

MemoryLimit::MemoryLimit(size_t bytes) : outer_ceiling_(ceiling) {
  ceiling = std::min(ceiling, bytes_in_use + std::min(bytes, SIZE_MAX - bytes_in_use));
}

MemoryLimit::~MemoryLimit() {
  ceiling = outer_ceiling_;
#ifdef __GLIBC__
  // Else an idle connection keeps what its largest call had in small blocks.
  if (ceiling == SIZE_MAX && peak > bytes_in_use + kWorthReturning) {
    malloc_trim(0);
    peak = 0;
  }
#endif
}

}  // namespace ufl
