#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/array.h"

namespace ufl {

// The hash of one more word. Two rounds, so that keys in any arithmetic progression spread out.
[[nodiscard]] inline uint32_t MixHash(uint32_t hash, uint64_t word) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const uint64_t spread = (word ^ (hash * kOdd)) * kOdd;
  return static_cast<uint32_t>(((spread ^ (spread >> 32)) * kOdd) >> 32);
}

// Numbers distinct values 1, 2, 3… It holds only hashes and ids, eight bytes a slot, so its owner
// keeps the values and compares them: `matches(id)` says whether that id's value is the one sought.
class IdTable {
 public:
  // 0 if there is none.
  template <class Matches>
  [[nodiscard]] uint32_t Find(uint32_t hash, const Matches& matches) const {
    return slots_[Probe(hash, matches)].id;
  }

  // Calls `keep` to store a value that is new.
  template <class Matches, class Keep>
  uint32_t Insert(uint32_t hash, const Matches& matches, const Keep& keep) {
    Slot& slot = slots_[Probe(hash, matches)];
    if (slot.id != 0) return slot.id;
    keep();
    slot = {hash, ++count_};
    if (size_t{count_} * 2 > slots_.size()) Grow();
    return count_;
  }

  void Prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & mask_]); }
  [[nodiscard]] uint32_t count() const { return count_; }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = 0;
  };

  template <class Matches>
  [[nodiscard]] size_t Probe(uint32_t hash, const Matches& matches) const {
    size_t at = hash & mask_;
    while (slots_[at].id != 0 && (slots_[at].hash != hash || !matches(slots_[at].id))) {
      at = (at + 1) & mask_;
    }
    return at;
  }

  void Grow();

  Array<Slot> slots_{16};
  size_t mask_ = 15;
  uint32_t count_ = 0;
};

}  // namespace ufl
