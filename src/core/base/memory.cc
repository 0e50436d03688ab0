#include "core/base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "core/base/error.h"

namespace ufl {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

size_t bytes_in_use = 0;
size_t ceiling = SIZE_MAX;

// Small blocks take the allocator's fast path, which gives only the default alignment.
std::align_val_t AlignmentFor(size_t bytes) {
  if (bytes >= kHugePage) return std::align_val_t{kHugePage};
  return std::align_val_t{bytes >= 1024 ? kCacheLine : alignof(std::max_align_t)};
}

}  // namespace

void* Allocate(size_t bytes) {
  if (bytes > ceiling - std::min(ceiling, bytes_in_use)) {
    throw Error(ErrorKind::kMemoryLimit, "this call needs more memory than ufl_qa.memory_limit", "",
                "Raise ufl_qa.memory_limit.");
  }
  void* block = ::operator new(bytes, AlignmentFor(bytes));
  // Large tables are probed at random, and their page faults would cost more than filling them.
  if (bytes >= kHugePage) madvise(block, bytes, MADV_HUGEPAGE);
  bytes_in_use += bytes;
  return block;
}

void Release(void* block, size_t bytes) noexcept {
  bytes_in_use -= bytes;
  ::operator delete(block, AlignmentFor(bytes));
}

size_t BytesInUse() { return bytes_in_use; }

MemoryLimit::MemoryLimit(size_t bytes) : outer_ceiling_(ceiling) {
  ceiling = std::min(ceiling, bytes_in_use + std::min(bytes, SIZE_MAX - bytes_in_use));
}

MemoryLimit::~MemoryLimit() { ceiling = outer_ceiling_; }

}  // namespace ufl
