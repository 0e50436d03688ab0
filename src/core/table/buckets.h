#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "core/base/interrupt.h"
#include "core/base/memory.h"

namespace ufl {

// Items sorted by a dense key, in their first order within each.
template <class Item>
class Buckets {
 public:
  Buckets() = default;

  // Takes item_of(i) for each i from `first` up to `end`.
  template <class KeyOf, class ItemOf>
  Buckets(size_t keys, uint32_t first, size_t end, const KeyOf& key_of, const ItemOf& item_of)
      : starts_(keys + 2), items_(end - first) {
    for (uint32_t i = first; i < end; ++i) {
      if (i % (1U << 18) == 0) Poll();
      ++starts_[key_of(i) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t i = first; i < end; ++i) {
      if (i % (1U << 18) == 0) Poll();
      items_[starts_[key_of(i) + 1]++] = item_of(i);
    }
  }

  [[nodiscard]] std::span<const Item> operator[](size_t key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

  [[nodiscard]] std::span<const Item> all() const { return items_; }

 private:
  Vector<uint32_t> starts_;
  Vector<Item> items_;
};

}  // namespace ufl
