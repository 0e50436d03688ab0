#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace ufl::estimate {

// A set goes by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  [[nodiscard]] size_t Find(size_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  void Unite(size_t a, size_t b) {
    const auto [low, high] = std::minmax({Find(a), Find(b)});
    parents_[high] = low;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace ufl::estimate
