#include "core/table/dictionary.h"

#include <xxhash.h>

namespace ufl {

void Dictionary::HashAll(std::span<const std::string_view> strings, uint32_t* hashes) const {
  for (size_t i = 0; i < strings.size(); ++i) {
    hashes[i] = static_cast<uint32_t>(XXH3_64bits(strings[i].data(), strings[i].size()));
    ids_.Prefetch(hashes[i]);
  }
}

void Dictionary::Insert(std::span<const std::string_view> strings, uint32_t* ids) {
  HashAll(strings, ids);
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view string = strings[i];
    const auto matches = [&](uint32_t id) { return Matches(id, string); };
    const auto keep = [&] {
      bytes_.insert(bytes_.end(), string.begin(), string.end());
      ends_.push_back(bytes_.size());
    };
    ids[i] = string.data() == nullptr ? 0 : ids_.Insert(ids[i], matches, keep);
  }
}

void Dictionary::Find(std::span<const std::string_view> strings, uint32_t* ids) const {
  HashAll(strings, ids);
  for (size_t i = 0; i < strings.size(); ++i) {
    const auto matches = [&](uint32_t id) { return Matches(id, strings[i]); };
    ids[i] = strings[i].data() == nullptr ? 0 : ids_.Find(ids[i], matches);
  }
}

}  // namespace ufl
