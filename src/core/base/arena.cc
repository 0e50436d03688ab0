#include "core/base/arena.h"

#include <iterator>
#include <utility>

namespace ufl {
namespace {

constexpr size_t kLeastChunk = 4096;
constexpr size_t kWidestAlignment = 64;

}  // namespace

void* Arena::Take(size_t bytes) {
  // A type's alignment divides its size.
  const size_t alignment = std::clamp<size_t>(bytes & -bytes, 1, kWidestAlignment);
  size_t start = (used_ + alignment - 1) / alignment * alignment;
  if (chunks_.empty() || start + bytes > chunks_.back().size()) {
    ZeroedBytes chunk;
    chunk.GrowTo(std::max({bytes, total_ / 8, kLeastChunk}));
    total_ += chunk.size();
    chunks_.push_back(std::move(chunk));
    start = 0;
  }
  used_ = start + bytes;
  return static_cast<char*>(chunks_.back().data()) + start;
}

void Arena::Adopt(Arena other) {
  if (chunks_.empty()) used_ = other.used_;
  total_ += other.total_;
  chunks_.insert(chunks_.begin(), std::make_move_iterator(other.chunks_.begin()),
                 std::make_move_iterator(other.chunks_.end()));
}

}  // namespace ufl
