#include "core/table/dictionary.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace ufl {
namespace {

constexpr size_t kShort = 2 * sizeof(uint64_t);

template <class Word>
uint64_t WordAt(const char* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

}  // namespace

// Overlapping words cover a short string, with no read past it.
inline Dictionary::Entry Dictionary::Sketch(std::string_view string) {
  const char* start = string.data();
  const size_t size = string.size();
  if (size > kShort) return {XXH3_64bits(start, size), 0, size};
  if (size >= 8) return {WordAt<uint64_t>(start), WordAt<uint64_t>(start + size - 8), size};
  if (size >= 2) {
    // One path for all of these lengths: among levels they alternate unpredictably.
    const auto pair = [=](size_t at) {
      return WordAt<uint16_t>(start + std::min(at, size - 2)) << (8 * at);
    };
    return {pair(0) | pair(2) | pair(4) | pair(6), 0, size};
  }
  return {size == 1 ? WordAt<uint8_t>(start) : 0, 0, size};
}

void Dictionary::SketchAll(std::span<const std::string_view> strings, uint32_t* hashes) {
  sketches_.resize(strings.size());
  for (size_t i = 0; i < strings.size(); ++i) {
    const Entry sketch = sketches_[i] = Sketch(strings[i]);
    hashes[i] = MixHash(MixHash(sketch.size, sketch.head), sketch.tail);
    ids_.Prefetch(hashes[i]);
  }
}

inline bool Dictionary::Matches(uint32_t id, const Entry& sketch, std::string_view string) const {
  const Entry& entry = entries_[id];
  if (entry.head != sketch.head || entry.size != sketch.size) return false;
  return entry.size <= kShort ? entry.tail == sketch.tail
                              : string == std::string_view(&long_strings_[entry.tail], entry.size);
}

void Dictionary::Insert(std::span<const std::string_view> strings, uint32_t* ids) {
  SketchAll(strings, ids);
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view string = strings[i];
    const auto matches = [&](uint32_t id) { return Matches(id, sketches_[i], string); };
    const auto keep = [&] {
      Entry entry = sketches_[i];
      if (string.size() > kShort) {
        entry.tail = long_strings_.size();
        long_strings_.Append(string);
      }
      entries_.Append(entry);
    };
    ids[i] = string.data() == nullptr ? 0 : ids_.Insert(ids[i], matches, keep);
  }
}

void Dictionary::Find(std::span<const std::string_view> strings, uint32_t* ids) {
  SketchAll(strings, ids);
  for (size_t i = 0; i < strings.size(); ++i) {
    const auto matches = [&](uint32_t id) { return Matches(id, sketches_[i], strings[i]); };
    ids[i] = strings[i].data() == nullptr ? 0 : ids_.Find(ids[i], matches);
  }
}

}  // namespace ufl
